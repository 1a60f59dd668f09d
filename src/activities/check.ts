import { checkTable } from '../bigquery/table.js';
import { streamOf } from '../config/streams.js';
import type { Filter } from '../core/filter.js';
import { iso } from '../core/instants.js';
import type { Job } from '../core/job.js';
import type { Message } from '../core/message.js';
import { checkAccess, columnWarnings } from '../shopify/access.js';
import { isNewToTable } from './cursor/new-shop.js';
import { callOf, readerOf, type Shop } from './runtime/shop.js';

export interface Findings {
  /** Shopify's present second. */
  end: string;
  /** How far Shopify's clock was then ahead of this worker's. */
  workerSkewMs: number;
  scopes: string[];
  columns: string[];
  filter?: Filter;
  /** The table has no row, or is known to have none of this shop. */
  tableEmpty: boolean;
  tableCreatedAt?: string;
  warnings: Message[];
}

/** Checks that the table fits and that the app may read, and reads Shopify's clock. */
export async function check(shop: Shop, job: Job): Promise<Findings> {
  const { table, definition, filter } = streamOf(shop.config, job.object);
  const call = callOf(job);
  const { columns, empty, ...checked } = await checkTable(shop.bigquery, table, definition, call.signal);
  const tableEmpty = empty || (await isNewToTable(shop, job, columns));
  const { scopes, nowMs, warnings } = await checkAccess(readerOf(shop, job), definition, call);
  return {
    end: iso(nowMs),
    workerSkewMs: nowMs - Date.now(),
    scopes,
    columns,
    filter,
    tableEmpty,
    tableCreatedAt: checked.createdAt,
    warnings: [
      ...checked.warnings,
      ...warnings,
      ...columnWarnings(definition, { scopes, columns }, shop.config.shopify),
    ],
  };
}
