// The two steps of a verify that release 0.1.0 began. No later run takes them.
import { newestRowsQuery } from '../bigquery/queries.js';
import { allRowsOf } from '../bigquery/run-query.js';
import { SyncError } from '../core/errors.js';
import type { Job } from '../core/job.js';
import { MAX_PAGE_SIZE } from '../core/reader.js';
import { isImplausible, massDeletionProblem, type Rules } from '../core/verify/plan.js';
import type { TimeRange } from '../core/time-range.js';
import { OBJECTS } from '../objects/index.js';
import { compareAbsent, type Compared, compareShown } from './verify/compare.js';
import { absentIds, packDeletions } from './deletions/confirm.js';
import { type PageOfJob, unpackPage } from './map.js';
import { callOf, type Shop } from './runtime/shop.js';
import { ask, queryPart, readStretch, tableOf } from './verify/stored.js';

type Found = Pick<Compared, 'tally' | 'chunks'>;

const ROWS_PER_STEP = 10 * MAX_PAGE_SIZE;
const MAX_ID = `${2n ** 63n - 1n}`;

/** Compares one page from Shopify with the newest stored rows of the same ids. */
export async function compare(shop: Shop, request: PageOfJob & Rules): Promise<Found> {
  const { job, cursor, skipped, withheld } = request;
  const { idColumn } = OBJECTS[job.object];
  const records = unpackPage(shop, request, skipped);
  const result = await ask(
    shop,
    job,
    newestRowsQuery(tableOf(shop, job, true)),
    {},
    { ids: { type: 'INT64', value: records.map(({ id }) => id) } },
  );
  const rows = await allRowsOf(shop.bigquery, result, callOf(job).signal);
  const stored = new Map(records.map(({ id }) => [id, rows.filter((row) => row[idColumn] === id)]));
  // The page was read before the rows, so a sync may have stored a later version in between.
  const settled = records.filter(({ id, updatedAt }) => {
    const storedMs = Date.parse(String(stored.get(id)?.[0]?.updated_at));
    return !(storedMs > Date.parse(updatedAt) && storedMs > Date.parse(cursor ?? updatedAt));
  });
  const found = compareShown(shop, { job, rules: request, withheld }, settled, stored);
  found.tally.newer += records.length - settled.length;
  return found;
}

/** Looks up one page of stored ids in Shopify. `lastId` is null on the last page. */
export async function findDeleted(
  shop: Shop,
  request: { job: Job; range: TimeRange; afterId: string } & Pick<Rules, 'skipped' | 'repair'>,
): Promise<Found & { lastId: string | null }> {
  const { job, range, afterId, skipped, repair } = request;
  const part = { standing: 'inside', afterId, lastId: MAX_ID } as const;
  const result = await queryPart(shop, { job, scope: range, part }, false);
  const stored = await readStretch(shop, job, result, { start: 0, end: ROWS_PER_STEP });
  const ids = [...stored.keys()];
  const absent = (await absentIds(shop, job, ids)).filter((id) => !skipped.includes(id));
  const { tally, gone } = await compareAbsent(shop, job, absent, stored);
  if (repair && isImplausible(gone.length, ids.length))
    throw new SyncError('MassDeletion', massDeletionProblem(gone.length, ids.length, job.object));
  const lastId = result.rows > ROWS_PER_STEP ? (ids.at(-1) ?? null) : null;
  return { tally, chunks: packDeletions(shop, job, repair ? gone.map(({ last }) => last) : []), lastId };
}
