// The one rule by which a record counts as deleted.
import { activityInfo } from '@temporalio/activity';
import { SyncError } from '../../core/errors.js';
import { DAY_MS, iso } from '../../core/instants.js';
import type { Job } from '../../core/job.js';
import { absentIds } from '../../core/paging/by-id.js';
import { BEGINNING } from '../../core/time-range.js';
import type { Row } from '../../core/writer.js';
import { OBJECTS } from '../../objects/index.js';
import { checkAccess } from '../../shopify/access.js';
import { callOf, readerOf, type Shop } from '../runtime/shop.js';

export interface Absence {
  /** The ids that Shopify does not show. */
  absent: string[];
  /** Whether the 60-day limit may be all that hides the record of a stored row. */
  mayBeHidden: (row: Row) => boolean;
}

/** Shopify does not say to the second where its 60 days end. */
const HIDDEN_MARGIN_MS = DAY_MS;
/** A Shopify that shows nothing this often in a row will not be cured by waiting. */
const WITNESS_TRIES = 3;

/** One answer, which is only a reason to ask again. */
export function notShown(shop: Shop, job: Job, ids: string[]): Promise<string[]> {
  return absentIds(readerOf(shop, job), ids, callOf(job));
}

/** A broken Shopify may answer every question with nothing. So it must show some record by id, or count none. */
async function expectWitness(shop: Shop, job: Job, nowMs: number): Promise<void> {
  const [reader, call] = [readerOf(shop, { ...job, filter: undefined }), callOf(job)];
  const ever = { field: 'updated_at', from: BEGINNING.at, to: iso(nowMs + DAY_MS) } as const;
  const page = await reader.page({ selection: ever, token: null, limit: 1, scopes: job.scopes }, call);
  const [witness] = typeof page === 'string' ? [] : page.versions;
  const sound = witness
    ? (await reader.existing([witness.id], call)).length > 0
    : (await reader.count(ever, call)).count === 0;
  if (sound) return;
  throw new SyncError(
    activityInfo().attempt < WITNESS_TRIES ? 'ShopifyUnavailable' : 'ShopifyRequest',
    `Shopify shows none of the ${job.object} that it has, so none counts as deleted. Run again later, or try the other SHOPIFY_API.`,
  );
}

/**
 * Asks a second time for records that Shopify has left out of one answer. The app's scopes are read on both sides of
 * that question, since old orders vanish for as long as it lacks read_all_orders.
 */
export async function confirmAbsent(shop: Shop, job: Job, suspects: string[]): Promise<Absence> {
  if (suspects.length === 0) return { absent: [], mayBeHidden: () => true };
  const readAccess = (): ReturnType<typeof checkAccess> =>
    checkAccess(readerOf(shop, job), OBJECTS[job.object], callOf(job));
  const before = await readAccess();
  const absent = await notShown(shop, job, suspects);
  const after = await readAccess();
  if (absent.length > 0) await expectWitness(shop, job, after.nowMs);
  const hiddenBeforeMs = after.hiddenBeforeMs ?? before.hiddenBeforeMs;
  const isTooOld = (row: Row, limitMs: number): boolean => !(Date.parse(String(row.created_at)) > limitMs);
  return { absent, mayBeHidden: (row) => hiddenBeforeMs !== null && isTooOld(row, hiddenBeforeMs + HIDDEN_MARGIN_MS) };
}
