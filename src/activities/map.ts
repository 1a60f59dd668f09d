import { insertIdOf, type SentLately } from '../core/sync/insert-ids.js';
import { later } from '../core/instants.js';
import type { Job } from '../core/job.js';
import type { Chunk, Contents, Mapped, MapRules } from '../core/page.js';
import type { Fingerprints } from '../core/sync/fingerprints.js';
import { fingerprintOf, type MappedRecord, mapPage, pickColumns } from '../objects/model/rows.js';
import { definitionOf, type Shop, visibilityOf, writerOf } from './runtime/shop.js';
import { inTurn } from './runtime/turns.js';

export interface PageOfJob extends Contents {
  job: Job;
}

export function unpackPage(shop: Shop, { job, packed, ...contents }: PageOfJob, skipped: string[]): MappedRecord[] {
  const { fetchedAt, api, oversized, notAfter } = contents;
  return mapPage(shop.packer.unpack(packed).toString(), {
    definition: definitionOf(job),
    shop: shop.config.shopify.shop,
    visibility: visibilityOf(shop, job),
    fetchedAt,
    api,
    oversized,
    notAfter,
    skipped,
  });
}

/** Encodes the columns that the table has, ready for `insertChunk`. */
export function packRows(shop: Shop, job: Job, records: Omit<MappedRecord, 'updatedAt'>[], sent?: SentLately): Chunk[] {
  const rows = records.map((record) => ({
    insertId: insertIdOf(record, sent, () => fingerprintOf(record.row)),
    json: pickColumns(record.row, job.columns),
  }));
  return writerOf(shop, job)
    .encode(rows)
    .map(({ rows: count, body }) => ({ rows: count, packed: shop.packer.pack(body) }));
}

function mapNow(shop: Shop, page: PageOfJob, rules: MapRules): Mapped {
  const all = unpackPage(shop, page, rules.skipped);
  const records = all.filter(({ excluded }) => !excluded);
  const excluded = page.job.filter && all.filter((record) => record.excluded).map(({ id }) => id);
  const rememberFromMs = rules.rememberFrom === undefined ? Infinity : Date.parse(rules.rememberFrom);
  const fingerprints: Fingerprints = {};
  const changed = records.filter(({ id, row, updatedAt }) => {
    const updatedAtMs = Date.parse(updatedAt);
    const delivered = rules.delivered?.[id];
    if (delivered === undefined && updatedAtMs <= Date.parse(rules.deliveredUpTo?.[id] ?? '')) return false;
    if (delivered === undefined && updatedAtMs < rememberFromMs) return true;
    const fingerprint = fingerprintOf({ ...row, updated_at: updatedAt, synced_at: null });
    const notBefore = rules.notBefore?.[id] ?? null;
    row.updated_at = later(notBefore, String(row.updated_at));
    fingerprints[id] = [fingerprint, Math.floor(Date.parse(later(notBefore, updatedAt)) / 1000)];
    return fingerprint !== delivered;
  });
  const chunks = packRows(shop, page.job, changed, rules.bareIdsExcept);
  return { unchanged: records.length - changed.length, fingerprints, chunks, excluded };
}

/** Turns a page into chunks of rows, without those that BigQuery has already or the filter excludes. */
export function map(shop: Shop, { rules, ...page }: PageOfJob & { rules: MapRules }): Promise<Mapped> {
  return inTurn(() => mapNow(shop, page, rules));
}
