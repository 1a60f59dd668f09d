import { EXPORT_SIZES, EXPORTS_AT_ONCE, type Via } from '../../core/bulk/exports.js';
import { SyncError } from '../../core/errors.js';
import type { Job } from '../../core/job.js';
import { type Pace, paceFor, type Plan, planSlices as plan } from '../../core/paging/slices.js';
import type { Count } from '../../core/reader.js';
import { type SearchRange, type TimeRange, without } from '../../core/time-range.js';
import { callOf, readerOf, type Shop } from '../runtime/shop.js';

export interface PlanRequest {
  job: Job;
  range: SearchRange;
  /** What need not be read of it. */
  done?: TimeRange[];
  via?: Via;
  /** In place of the pace that the range's size calls for. */
  pace?: Pace;
}

const PAGED_SIZES = { least: 1000, most: 10_000 };

export function count(shop: Shop, { job, range, via }: Pick<PlanRequest, 'job' | 'range' | 'via'>): Promise<Count> {
  return readerOf(shop, job, via === 'bulk' ? 'graphql' : undefined).count(range, callOf(job));
}

/** Pages can be read without a count. Whatever is really wrong will fail the first of them. */
async function estimate(shop: Shop, job: Job, range: SearchRange, tries = 2): Promise<Count | undefined> {
  try {
    return await count(shop, { job, range });
  } catch (error) {
    if (!(error instanceof SyncError)) throw error;
    return error.retryable && tries > 1 ? estimate(shop, job, range, tries - 1) : undefined;
  }
}

/** An export is checked against its count, so a bulk backfill cannot do without one. */
export function planSlices(shop: Shop, { job, range, done = [], via, pace }: PlanRequest): Promise<Plan> {
  const countOf = ({ from, to }: TimeRange): Promise<Count | undefined> =>
    via === 'bulk'
      ? count(shop, { job, range: { ...range, from, to }, via })
      : estimate(shop, job, { ...range, from, to });
  const paceOf = (total: number, concurrency: number): Pace =>
    pace ?? (via === 'bulk' ? paceFor(total, EXPORTS_AT_ONCE, EXPORT_SIZES) : paceFor(total, concurrency, PAGED_SIZES));
  return plan(without(range, done), countOf, paceOf);
}
