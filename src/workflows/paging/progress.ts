import { setCurrentDetails, upsertMemo } from '@temporalio/workflow';
import type { Job } from '../../core/job.js';
import { progressOf, type Reading } from '../../core/paging/scan.js';
import { tuningOf } from '../../core/tuning.js';

let publishedAtMs = 0;

/** Shows progress in the Web UI, and now and then in the memo, where commands read it. */
export function showProgress(job: Job, reading: Reading): void {
  const progress = progressOf(reading);
  const { read, total, doneBefore } = progress;
  const position = doneBefore === null ? '' : ` Everything before ${doneBefore} is done.`;
  setCurrentDetails(`Read **${read}**${total === null ? '' : ` of about ${total}`} ${job.object}.${position}`);
  if (Date.now() - publishedAtMs < tuningOf(job).progressIntervalMs) return;
  publishedAtMs = Date.now();
  upsertMemo({ progress });
}
