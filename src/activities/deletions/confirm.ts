// The one rule by which a record counts as deleted, and the one way to the row that says so.
import { activityInfo } from '@temporalio/activity';
import { SyncError } from '../../core/errors.js';
import { DAY_MS, iso } from '../../core/instants.js';
import type { Job } from '../../core/job.js';
import type { Chunk } from '../../core/page.js';
import { MAX_PAGE_SIZE } from '../../core/reader.js';
import type { Row } from '../../core/writer.js';
import { OBJECTS } from '../../objects/index.js';
import { deletionRow } from '../../objects/rows.js';
import { outranking } from '../../objects/verdict.js';
import { checkAccess } from '../../shopify/access.js';
import { packRows } from '../map.js';
import { callOf, readerOf, type Shop } from '../runtime/shop.js';

/** Shopify does not say to the second where its 60 days end. */
const HIDDEN_MARGIN_MS = DAY_MS;
/** A Shopify that shows nothing this often in a row will not be cured by waiting. */
const WITNESS_TRIES = 3;

/** Asks Shopify for records by id, and gives the ids that it does not show. That alone does not make them gone. */
export async function absentIds(shop: Shop, job: Job, ids: string[]): Promise<string[]> {
  const absent = new Set(ids);
  for (let index = 0; index < ids.length; index += MAX_PAGE_SIZE) {
    const asked = ids.slice(index, index + MAX_PAGE_SIZE);
    for (const id of await readerOf(shop, job).existing(asked, callOf(job))) absent.delete(id);
  }
  return [...absent];
}

/** A broken Shopify may answer every question with nothing. So it must show some record by id, or count none. */
async function expectWitness(shop: Shop, job: Job, nowMs: number): Promise<void> {
  const [reader, call] = [readerOf(shop, { ...job, filter: undefined }), callOf(job)];
  const ever = { field: 'updated_at', from: '2000-01-01T00:00:00Z', to: iso(nowMs + DAY_MS) } as const;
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

/** Of the stored rows of absent records, those that are gone. The others may only be hidden by the 60-day limit. */
export async function confirmGone(shop: Shop, job: Job, absent: Row[]): Promise<Row[]> {
  if (absent.length === 0) return [];
  // Asked afresh, since an app that lost read_all_orders during the run would see its old orders vanish.
  const { hiddenBeforeMs, nowMs } = await checkAccess(readerOf(shop, job), OBJECTS[job.object], callOf(job));
  const gone = absent.filter(
    (row) => hiddenBeforeMs === null || Date.parse(String(row.created_at)) > hiddenBeforeMs + HIDDEN_MARGIN_MS,
  );
  if (gone.length > 0) await expectWitness(shop, job, nowMs);
  return gone;
}

/** The rows that mark some stored records as deleted, ready for `insertChunk`. */
export function packDeletions(shop: Shop, job: Job, gone: Row[]): Chunk[] {
  const definition = OBJECTS[job.object];
  const now = new Date().toISOString();
  const marks = gone.map((last) => ({
    id: String(last[definition.idColumn]),
    createdAt: now,
    row: outranking(deletionRow(definition, { ...last, shop: shop.config.shopify.shop }, now), last),
  }));
  return packRows(shop, job, marks);
}
