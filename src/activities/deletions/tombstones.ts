import { fullName } from '../../bigquery/client.js';
import { newestRowsQuery } from '../../bigquery/queries.js';
import { runQuery } from '../../bigquery/run-query.js';
import { streamOf } from '../../config/streams.js';
import type { DeletedIds } from '../../core/deletions/events.js';
import type { Job } from '../../core/job.js';
import type { Chunk } from '../../core/page.js';
import type { Row } from '../../core/writer.js';
import { OBJECTS } from '../../objects/index.js';
import { absentIds, confirmGone, packDeletions } from './confirm.js';
import { callOf, type Shop } from '../runtime/shop.js';

export interface Confirmed {
  /** The ids that Shopify no longer shows, whether or not the table has them. */
  absent: string[];
  /** Those of them that the table has, and that the 60-day limit may only be hiding. */
  hidden: string[];
  chunks: Chunk[];
}

/** In one run. Their ids fit a payload, and the steps that confirm them a history. */
const MAX_EVENTS = 20_000;

/** The ids that Shopify's log says were deleted since some time. */
export function listDeletions(shop: Shop, { job, from }: { job: Job; from: string }): Promise<DeletedIds> {
  return shop.shopify.deletedIds(OBJECTS[job.object], { from, limit: MAX_EVENTS }, callOf(job));
}

/** Each record's newest row, unless that marks a deletion already. */
async function storedRows({ config, bigquery }: Shop, job: Job, ids: string[]): Promise<Row[]> {
  const { table, definition } = streamOf(config, job.object);
  const { idColumn } = definition;
  // BigQuery bills by the column, and a deletion's row keeps only these.
  const kept = [idColumn, 'created_at', 'updated_at', 'synced_at', 'shop', 'deleted_at', 'currency'];
  const columns = kept.filter((column) => job.columns.includes(column));
  const query = newestRowsQuery({ table: fullName(table), idColumn, columns });
  const parameters = {
    shop: { type: 'STRING', value: config.shopify.shop },
    ids: { type: 'INT64', value: ids },
  } as const;
  const rows = await runQuery(bigquery, query, parameters, callOf(job).signal);
  return [...new Map(rows.filter((row) => row.deleted_at === null).map((row) => [row[idColumn], row])).values()];
}

/** Asks Shopify by id for records that are said to be deleted, and makes the rows that mark those that are. */
export async function confirmDeletions(shop: Shop, { job, ids }: { job: Job; ids: string[] }): Promise<Confirmed> {
  const absent = await absentIds(shop, job, ids);
  const stored = absent.length > 0 ? await storedRows(shop, job, absent) : [];
  const gone = new Set(await confirmGone(shop, job, stored));
  const hidden = stored.filter((row) => !gone.has(row)).map((row) => String(row[OBJECTS[job.object].idColumn]));
  return { absent, hidden, chunks: packDeletions(shop, job, [...gone]) };
}
