import { newestRowsQuery } from '../../bigquery/queries.js';
import { allRowsOf } from '../../bigquery/run-query.js';
import { type DeletedIds, lackingVersionColumns } from '../../core/deletions/events.js';
import type { Chunk } from '../../core/page.js';
import { absentIds } from '../../core/paging/by-id.js';
import type { Row } from '../../core/writer.js';
import { fitsInt64 } from '../../objects/model/ids.js';
import { tombstoneOf } from '../../objects/model/rows.js';
import { outranking } from '../../objects/verify/verdict.js';
import { packRows } from '../map.js';
import type { Context } from '../runtime/context.js';
import { queryStored, storedTable } from '../verify/stored.js';
import { confirmAbsent } from './confirm.js';

export interface Confirmed {
  /** The ids that Shopify no longer shows, whether or not the table has them. */
  absent: string[];
  /** Those of them that the table has, and that the 60-day limit may only be hiding. */
  hidden: string[];
  /** Those of them that are sure to be deleted. Under that limit, this takes a stored row to show that they are recent. */
  deleted: string[];
  /** The rows that mark the deleted records that the table has. */
  tombstones: Chunk[];
  bytesBilled?: number;
}

/** In one run. Their ids fit a payload, and the steps that confirm them a history. */
const MAX_EVENTS = 20_000;

/** The ids that Shopify's log says were deleted since some time. */
export function listDeletions({ shopify, definition, call }: Context, { from }: { from: string }): Promise<DeletedIds> {
  return shopify.deletedIds(definition, { from, limit: MAX_EVENTS }, call);
}

/** The tombstones of some stored rows, ready for `insertChunk`. */
export function packTombstones(context: Context, rows: Row[]): Chunk[] {
  const { definition, config } = context;
  const now = new Date().toISOString();
  const tombstones = rows.map((last) => ({
    id: String(last[definition.idColumn]),
    createdAt: now,
    row: outranking(tombstoneOf(definition, { ...last, shop: config.shopify.shop }, now), last),
  }));
  return packRows(context, tombstones);
}

/** Asks Shopify by id for records that are said to be deleted, and makes the tombstones of those that are. */
export async function confirmDeletions(context: Context, { ids }: { ids: string[] }): Promise<Confirmed> {
  const { job, reader, bigquery, definition, call } = context;
  const { absent, mayBeHidden } = await confirmAbsent(context, await absentIds(reader, ids, call));
  const canMark = absent.length > 0 && lackingVersionColumns(job.columns).length === 0;
  const parameters = { ids: { type: 'INT64', value: absent.filter(fitsInt64) } } as const;
  const result = canMark
    ? await queryStored(context, newestRowsQuery(storedTable(context, false)), {}, parameters)
    : undefined;
  const rows = result ? await allRowsOf(bigquery, result, call.signal) : [];
  // Of rows that tie, one that is no tombstone needs one.
  const newest = new Map(
    [...rows, ...rows.filter((row) => !row.deleted_at)].map((row) => [row[definition.idColumn], row]),
  );
  const deleted = absent.filter((id) => newest.get(id)?.deleted_at ?? !mayBeHidden(newest.get(id)));
  const hidden = absent.filter((id) => newest.has(id) && !deleted.includes(id));
  const unmarked = [...newest.values()].filter((row) => !row.deleted_at && !mayBeHidden(row));
  return { absent, hidden, deleted, tombstones: packTombstones(context, unmarked), bytesBilled: result?.bytesBilled };
}
