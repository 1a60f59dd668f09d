import { continueAsNew, ContinueAsNew, upsertMemo } from '@temporalio/workflow';
import type { BackfillInput, BackfillReport, BackfillRun } from '../core/backfill/run.js';
import { SyncError } from '../core/errors.js';
import { type Job, jobOf } from '../core/job.js';
import { renderAll } from '../core/message.js';
import { type Page, rowsIn } from '../core/page.js';
import { progressOf } from '../core/paging/scan.js';
import { idsOf } from '../core/sync/pending.js';
import { BEGINNING, exclusiveEnd, rangeOf, type SearchRange, secondBefore } from '../core/time-range.js';
import { exportRange, isBulk, newBulkState } from './bulk/exports.js';
import { planScan, scanRange } from './paging/scan.js';
import { check } from './steps/check.js';
import { bestEffort, closingError, explain } from './steps/failure.js';
import { step } from './steps/step.js';
import { deliverPage, fetchPage } from './sync.js';

/** Delivers everything that was updated in a range. It never moves the cursor. */
export async function backfillWorkflow(input: BackfillInput, continued?: BackfillRun): Promise<BackfillReport> {
  const job = jobOf(input, { background: true });
  let run = continued;
  try {
    run ??= await begin(job, input);
    const isFinished = await (isBulk(run) ? exportRange(run) : scanRange(run, fetchPage, loadPage.bind(null, run)));
    if (!isFinished) return await continueAsNew<typeof backfillWorkflow>(input, run);
    await noteFilled(run);
    return reportOf(run);
  } catch (error) {
    throw error instanceof ContinueAsNew ? error : await fail(job, run, error);
  }
}

async function begin(unchecked: Job, input: BackfillInput): Promise<BackfillRun> {
  const checked = await check(unchecked);
  const { job, end, warnings } = checked;
  const { skipped, filterGap } = await step(job, 'read what is skipped').peekCursor();
  const range = await fixRange(job, input, end);
  const { via, doneBefore } = input;
  const done = doneBefore ? [{ from: range.from, to: secondBefore(doneBefore) }] : [];
  const scan = await planScan(checked, range, { done, via });
  const bulk = via === 'bulk' ? newBulkState() : undefined;
  return { job, scan, warnings, bulk, skipped, inserted: 0, hasGap: filterGap !== undefined };
}

/** All history reaches up to where the sync begins, which the cursor is told before any row is written. */
async function fixRange(job: Job, { all, from, to }: BackfillInput, end: string): Promise<SearchRange> {
  if (from && !all) return rangeOf('updated_at', from, to, end);
  if (!all || from || to) throw new SyncError('Usage', 'A backfill takes either a range or "all".');
  const meetsSyncAt = await step(job, `let the first sync begin at ${end}`).joinHistory({ end });
  return rangeOf('updated_at', BEGINNING, undefined, meetsSyncAt);
}

async function loadPage(run: BackfillRun, page: Page): Promise<void> {
  const skipped = idsOf(run.skipped).filter((id) => page.ids.includes(id));
  const { chunks } = await deliverPage(run.job, page, { skipped });
  run.inserted += rowsIn(chunks);
}

/** Takes what is delivered off the gap that a change of the filter left, so that a continuation can close it. */
async function noteFilled({ job, scan, hasGap }: BackfillRun): Promise<void> {
  if (!hasGap) return;
  const { doneBefore } = progressOf(scan);
  const range = doneBefore ? { ...scan.range, to: secondBefore(doneBefore) } : scan.range;
  await step(job, 'note what was filled').fillGap({ range });
}

function reportOf(run: BackfillRun): BackfillReport {
  const { job, scan, inserted, skipped } = run;
  const { object } = job;
  const [from, to] = [scan.range.from, exclusiveEnd(scan.range)];
  const summary = `Delivered ${inserted} ${object} updated from ${from} up to ${to}.`;
  const warnings = renderAll(run.warnings, job);
  return {
    summary,
    object,
    from,
    to,
    via: isBulk(run) ? 'bulk' : 'pages',
    read: scan.read,
    inserted,
    skipped,
    warnings,
  };
}

/** Gives the error that closes the run, which says how far it got. */
async function fail(job: Job, run: BackfillRun | undefined, error: unknown): Promise<unknown> {
  const failure = explain(error);
  if (run) await bestEffort(() => noteFilled(run));
  const progress = run && progressOf(run.scan);
  if (!progress?.doneBefore) return closingError(error, failure, job);
  upsertMemo({ progress });
  const message = [failure.message, `\nEverything in the range before ${progress.doneBefore} is delivered.`];
  return closingError(error, { ...failure, message }, job);
}
