import { cancellationSignal } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { MetricMeter } from '@temporalio/common';
import { BigQueryClient } from '../../bigquery/client.js';
import { createStreamWriter } from '../../bigquery/stream-writer.js';
import type { Config } from '../../config/index.js';
import { streamOf, taskQueueOf } from '../../config/streams.js';
import type { Job, ObjectName, Target } from '../../core/job.js';
import type { Api, Call, Reader } from '../../core/reader.js';
import type { Writer } from '../../core/writer.js';
import { createMetrics, type Metrics } from '../../monitoring/metrics.js';
import type { ObjectDefinition, Visibility } from '../../objects/model/definition.js';
import { OBJECTS } from '../../objects/index.js';
import { withFilter } from '../../objects/orders/filter.js';
import { createShopify, type Shopify } from '../../shopify/index.js';
import { CursorHandle } from '../../temporal/cursor-handle.js';
import { Packer } from './packer.js';

/** One shop's settings and clients. An activity is given those of the shop that its job names. */
export interface Shop {
  config: Config;
  shopify: Shopify;
  bigquery: BigQueryClient;
  temporal: Client;
  taskQueue: string;
  packer: Packer;
  metrics: Metrics;
}

export function openShop(config: Config, temporal: Client, meter: MetricMeter): Shop {
  const metrics = createMetrics(meter, config);
  return {
    config,
    temporal,
    taskQueue: taskQueueOf(config),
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

/** An export is GraphQL whatever `SHOPIFY_API` says, so all that it is checked against names that `api`. */
export function readerOf({ shopify }: Shop, job: Job, api?: Api): Reader {
  return shopify.readerOf(definitionOf(job), api);
}

export function cursorOf({ config, temporal, taskQueue }: Shop, object: ObjectName): CursorHandle {
  return new CursorHandle(temporal, { ...streamOf(config, object), taskQueue });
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
