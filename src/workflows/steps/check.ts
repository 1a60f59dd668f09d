import { sleep } from '@temporalio/workflow';
import { SECOND_MS } from '../../core/instants.js';
import type { Job } from '../../core/job.js';
import type { Counted } from '../../core/paging/scan.js';
import { step } from './step.js';

export interface Checked {
  /** The job, with what both ends allow. */
  job: Job;
  /** Shopify's present second, which is the last that the run may read. */
  end: string;
  /** How far Shopify's clock is ahead of Temporal's, and of the worker's. */
  skewMs: number;
  workerSkewMs?: number;
  counted?: Counted;
  tableEmpty: boolean;
  tableCreatedAt?: string;
  warnings: string[];
}

/**
 * Checks the table and the app, and fixes the end of the window by Shopify's clock. Until that second is over, the
 * window can still gain changes behind the reader. So this waits it out, unless it has `counted` from `countFrom`:
 * a reading that is planned with that does the waiting itself, while it counts its slices.
 */
export async function check(job: Job, countFrom?: string): Promise<Checked> {
  const findings = await step(job, 'check the table and the app').check({ ...job, countFrom });
  const { scopes, columns, tuning, filter, folder, hint, ...found } = findings;
  // Any delay since the reply makes this smaller, which can only move the first start earlier.
  const skewMs = Date.parse(found.end) - Date.now();
  const checked = { ...found, job: { ...job, scopes, columns, tuning, filter, folder }, skewMs };
  if (hint) return { ...checked, counted: { hint, endPassesAtMs: Date.now() + SECOND_MS } };
  await sleep(SECOND_MS, { summary: `let ${found.end} pass` });
  return checked;
}
