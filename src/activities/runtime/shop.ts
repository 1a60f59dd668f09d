import { cancellationSignal } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { MetricMeter } from '@temporalio/common';
import { BigQueryClient } from '../../bigquery/client.js';
import { createStreamWriter } from '../../bigquery/stream-writer.js';
import type { Config } from '../../config/index.js';
import { streamOf } from '../../config/streams.js';
import type { Job, Target } from '../../core/job.js';
import type { Call, Reader } from '../../core/reader.js';
import type { Writer } from '../../core/writer.js';
import { createMetrics, type Metrics } from '../../monitoring/metrics.js';
import type { ObjectDefinition, Visibility } from '../../objects/definition.js';
import { OBJECTS } from '../../objects/index.js';
import { withFilter } from '../../objects/order-filter.js';
import { createShopify, type Shopify } from '../../shopify/index.js';
import { Packer } from './packer.js';

/** One shop's settings and clients. An activity is given those of the shop that its job names. */
export interface Shop {
  config: Config;
  shopify: Shopify;
  bigquery: BigQueryClient;
  temporal: Client;
  packer: Packer;
  metrics: Metrics;
}

export function openShop(config: Config, temporal: Client, meter: MetricMeter): Shop {
  const metrics = createMetrics(meter, config);
  return {
    config,
    temporal,
    metrics,
    shopify: createShopify(config.shopify, () => metrics.throttled.add(1)),
    bigquery: new BigQueryClient(config.bigqueryOrigin, config.table.project, config.google),
    packer: new Packer(config.encryptionKeys),
  };
}

/** The object as a job reads it, which is through the job's filter. */
export function definitionOf({ object, filter }: Job): ObjectDefinition {
  return withFilter(OBJECTS[object], filter);
}

export function readerOf({ shopify }: Shop, job: Job): Reader {
  return shopify.readerOf(definitionOf(job));
}

export function writerOf({ config, bigquery, metrics }: Shop, { object }: Target): Writer {
  const { table, definition } = streamOf(config, object);
  return createStreamWriter(bigquery, table, definition, (rows) => metrics.rowsRejected.add(rows, { object }));
}

export function visibilityOf({ config }: Shop, { scopes, columns }: Job): Visibility {
  return { scopes, columns, omitEmail: config.shopify.omitEmail, apiVersion: config.shopify.apiVersion };
}

export function callOf({ background }: Job): Call {
  return { background, signal: cancellationSignal() };
}
