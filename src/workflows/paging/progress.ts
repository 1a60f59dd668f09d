import { setCurrentDetails, upsertMemo } from '@temporalio/workflow';
import { SECOND_MS } from '../../core/instants.js';
import type { Job } from '../../core/job.js';
import type { Progress } from '../../core/paging/scan.js';

const MEMO_INTERVAL_MS = 2 * SECOND_MS;

let publishedAtMs = 0;

/** Shows progress in the Web UI, and now and then in the memo, where commands read it. */
export function showProgress(job: Job, progress: Progress): void {
  const { read, total, doneBefore } = progress;
  const position = doneBefore === null ? '' : ` Everything before ${doneBefore} is done.`;
  setCurrentDetails(`Read **${read}**${total === null ? '' : ` of about ${total}`} ${job.object}.${position}`);
  if (Date.now() - publishedAtMs < MEMO_INTERVAL_MS) return;
  publishedAtMs = Date.now();
  upsertMemo({ progress });
}
