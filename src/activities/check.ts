import { checkTable } from '../bigquery/table.js';
import type { Filter } from '../core/filter.js';
import { DAY_MS, floorToSecond, iso } from '../core/instants.js';
import { checkAccess, columnWarnings } from '../shopify/access.js';
import type { Count } from '../core/reader.js';
import { TUNING, type Tuning } from '../core/tuning.js';
import type { TimeRange } from '../core/time-range.js';
import { streamOf } from '../config/streams.js';
import type { Job } from '../core/job.js';
import { isNewcomer } from './cursor/new-shop.js';
import { callOf, readerOf, type Shop } from './runtime/shop.js';

export interface Findings {
  /** Shopify's present second. */
  end: string;
  /** How far Shopify's clock was then ahead of this worker's. */
  workerSkewMs: number;
  hint?: Count;
  scopes: string[];
  columns: string[];
  tuning: Tuning;
  filter?: Filter;
  folder?: Job['folder'];
  /** The table has no row, or is known to have none of this shop. */
  tableEmpty: boolean;
  tableCreatedAt?: string;
  warnings: string[];
}

/** With `countFrom` it counts what has changed since then, too, which saves the run a round trip. */
export async function check(shop: Shop, { countFrom, ...job }: Job & { countFrom?: string }): Promise<Findings> {
  const { table, definition, filter } = streamOf(shop.config, job.object);
  const { folder } = shop.config;
  const call = callOf(job);
  const { columns, empty, ...checked } = await checkTable(shop.bigquery, table, definition, call.signal);
  const tableEmpty = empty || (await isNewcomer(shop, job, columns));
  const access = checkAccess(readerOf(shop, job), definition, call);
  const range =
    countFrom && ({ field: 'updated_at', from: countFrom, to: iso(floorToSecond(Date.now() + DAY_MS)) } as const);
  const [{ scopes, nowMs, warnings }, workerSkewMs, hint] = await Promise.all([
    access,
    access.then((found) => found.nowMs - Date.now()),
    range ? count(shop, { job: { ...job, filter }, range }).catch(() => undefined) : undefined,
  ]);
  return {
    end: iso(nowMs),
    workerSkewMs,
    scopes,
    columns,
    tuning: TUNING,
    filter,
    folder: folder && { path: folder.path, name: folder.name },
    tableEmpty,
    tableCreatedAt: checked.createdAt,
    hint,
    warnings: [
      ...checked.warnings,
      ...warnings,
      ...columnWarnings(definition, { scopes, columns }, shop.config.shopify),
    ],
  };
}

export function count(shop: Shop, { job, range }: { job: Job; range: TimeRange }): Promise<Count> {
  return readerOf(shop, job).count(range, callOf(job));
}
