import { fullName } from '../../bigquery/client.js';
import { BOOKKEEPING, newestRowsQuery } from '../../bigquery/queries.js';
import { allRowsOf, finishQuery } from '../../bigquery/run-query.js';
import { streamOf } from '../../config/streams.js';
import { type DeletedIds, lackingVersionColumns } from '../../core/deletions/events.js';
import type { Job } from '../../core/job.js';
import type { Chunk } from '../../core/page.js';
import type { Row } from '../../core/writer.js';
import { fitsInt64 } from '../../objects/model/ids.js';
import { OBJECTS } from '../../objects/index.js';
import { tombstoneOf } from '../../objects/model/rows.js';
import { outranking } from '../../objects/verify/verdict.js';
import { packRows } from '../map.js';
import { callOf, type Shop } from '../runtime/shop.js';
import { confirmAbsent, notShown } from './confirm.js';

export interface Confirmed {
  /** The ids that Shopify no longer shows, whether or not the table has them. */
  absent: string[];
  /** Those of them that the table has, and that the 60-day limit may only be hiding. */
  hidden: string[];
  /** The rows that mark the others as deleted, if the table has them. */
  tombstones: Chunk[];
  bytesBilled?: number;
}

/** In one run. Their ids fit a payload, and the steps that confirm them a history. */
const MAX_EVENTS = 20_000;

/** The ids that Shopify's log says were deleted since some time. */
export function listDeletions(shop: Shop, { job, from }: { job: Job; from: string }): Promise<DeletedIds> {
  return shop.shopify.deletedIds(OBJECTS[job.object], { from, limit: MAX_EVENTS }, callOf(job));
}

/** Each record's newest row, unless that is a tombstone already. */
async function newestRows(shop: Shop, job: Job, ids: string[]): Promise<{ rows: Row[]; bytesBilled: number }> {
  const { config, bigquery } = shop;
  const { table, definition } = streamOf(config, job.object);
  const { idColumn } = definition;
  const { signal } = callOf(job);
  // BigQuery bills by the column, and a tombstone keeps only these.
  const columns = [idColumn, ...BOOKKEEPING].filter((column) => job.columns.includes(column));
  const query = newestRowsQuery({ table: fullName(table), idColumn, columns });
  const parameters = {
    shop: { type: 'STRING', value: config.shopify.shop },
    ids: { type: 'INT64', value: ids.filter(fitsInt64) },
  } as const;
  const result = await finishQuery(bigquery, query, parameters, signal);
  const living = (await allRowsOf(bigquery, result, signal)).filter((row) => row.deleted_at === null);
  return { rows: [...new Map(living.map((row) => [row[idColumn], row])).values()], bytesBilled: result.bytesBilled };
}

/** The tombstones of some stored rows, ready for `insertChunk`. */
export function packTombstones(shop: Shop, job: Job, rows: Row[]): Chunk[] {
  const definition = OBJECTS[job.object];
  const now = new Date().toISOString();
  const tombstones = rows.map((last) => ({
    id: String(last[definition.idColumn]),
    createdAt: now,
    row: outranking(tombstoneOf(definition, { ...last, shop: shop.config.shopify.shop }, now), last),
  }));
  return packRows(shop, job, tombstones);
}

/** Asks Shopify by id for records that are said to be deleted, and makes the tombstones of those that are. */
export async function confirmDeletions(shop: Shop, { job, ids }: { job: Job; ids: string[] }): Promise<Confirmed> {
  const { absent, mayBeHidden } = await confirmAbsent(shop, job, await notShown(shop, job, ids));
  if (absent.length === 0 || lackingVersionColumns(job.columns).length > 0)
    return { absent, hidden: [], tombstones: [] };
  const { rows, bytesBilled } = await newestRows(shop, job, absent);
  const hidden = rows.filter(mayBeHidden).map((row) => String(row[OBJECTS[job.object].idColumn]));
  const deleted = rows.filter((row) => !mayBeHidden(row));
  return { absent, hidden, tombstones: packTombstones(shop, job, deleted), bytesBilled };
}
