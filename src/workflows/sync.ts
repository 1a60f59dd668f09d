import { CancellationScope, continueAsNew, ContinueAsNew, log, workflowInfo } from '@temporalio/workflow';
import { namingAll } from '../core/rejected.js';
import { afterFailure, afterSuccess, carriedOn } from '../core/sync/checkpoint.js';
import { earlier, iso, later } from '../core/instants.js';
import { type Job, jobOf, type SyncInput, targetOf } from '../core/job.js';
import { contentsOf } from '../core/page.js';
import { openBooks } from '../core/sync/page-tracker.js';
import { addWarnings, warningsOf } from '../core/paging/scan.js';
import {
  countsOf,
  openingWarnings,
  owedGroups,
  reportOf,
  resume,
  type SyncReport,
  type SyncRun,
  unskipped,
} from '../core/sync/run.js';
import { aimed } from '../core/suggestions.js';
import { windowStart } from '../core/time-range.js';
import { check } from './steps/check.js';
import { followDeletionEvents, listDeletionsAhead } from './deletions/sync.js';
import { alert, bestEffort, closingError, explain, failureOf } from './steps/failure.js';
import { meetLive } from './meet-live.js';
import { type PageSteps, planReading, readIds, readRange } from './paging/scan.js';
import { step } from './steps/step.js';

/** One run: reads what changed since the cursor, delivers it, and only then moves the cursor. */
export async function syncWorkflow(input: SyncInput = {}, continued?: SyncRun): Promise<SyncReport> {
  const job = jobOf(input, false);
  let run = continued && resume(continued);
  try {
    run ??= await begin(job, input);
    const steps = deliverySteps(run, continued !== undefined);
    if (!continued) await meetLive(run);
    if (!continued) await deliverById(run, unskipped(run), steps);
    const [finished] = await Promise.all([
      readRange(run.job, run.reading, steps),
      continued ?? listDeletionsAhead(run),
    ]);
    if (!finished) return await continueAsNew<typeof syncWorkflow>(input, carriedOn(run));
    for (const ids of owedGroups(run)) await deliverById(run, ids, steps);
    await followDeletionEvents(run);
    // Any `insertErrors` entry fails the run, however much else was delivered.
    if (run.fault) throw failureOf(run.fault);
    return await commit(run);
  } catch (error) {
    throw error instanceof ContinueAsNew ? error : await fail(job, run, error);
  }
}

/** Opens the cursor, and fixes the window: from a little before the cursor to Shopify's present second. */
async function begin(unchecked: Job, input: SyncInput): Promise<SyncRun> {
  const target = targetOf(unchecked);
  // First of all, so that the very first run's start is pinned before anything can fail.
  const startedAt = iso(workflowInfo().startTime.getTime());
  const { overlapMs, countFrom } = await step(unchecked, 'pin the start').begin({ ...input, ...target, startedAt });
  const { job, end, counted, warnings, ...found } = await check(unchecked, countFrom);
  const opened = await step(job, 'read the cursor').open({ ...target, windowEnd: end, filter: job.filter, ...found });
  const { headway } = opened;
  const position = opened.resumeAt ?? opened.cursor;
  const window = { field: 'updated_at', from: windowStart(position, overlapMs), to: end } as const;
  const reading = await planReading(job, window, [...warnings, ...openingWarnings(opened)], { ...headway, counted });
  const highest = later(earlier(headway?.highest ?? position, end), position);
  return resume({ ...opened, job, reading, overlapMs, highest, inserted: 0, unchanged: 0 });
}

/** The job itself: `fetchPage`, `map` and `insertChunk`, for each page. */
function deliverySteps(run: SyncRun, continued: boolean): PageSteps {
  const { job } = run;
  const books = openBooks(run, continued);
  return {
    fetch: (request, summary) => step(job, summary).fetchPage(request),
    async handle(page, slice) {
      const rules = books.rulesFor(page, slice);
      try {
        const mapped = await step(job, `${page.ids.length} ${job.object}`).map({ job, ...contentsOf(page), rules });
        for (const chunk of mapped.chunks)
          await step(job, `${chunk.rows} rows`).insertChunk({ ...targetOf(job), chunk });
        books.noteDelivered(page, rules, mapped, slice);
      } catch (error) {
        // BigQuery rejects rows inside an HTTP 200, and `insertChunk` then throws `BigQueryInsertErrors`.
        // The page is not tried again in this run. The other pages go on, and the run fails at its end.
        if (!books.noteFault(page, explain(error), slice)) throw error;
      }
    },
  };
}

async function deliverById(run: SyncRun, ids: string[], steps: PageSteps): Promise<void> {
  const absent = await readIds(run.job, ids, steps);
  const describe = (id: string): string => `${id} was due, but Shopify does not show it: it is deleted or hidden.`;
  addWarnings(run.reading, absent.map(describe));
  run.absent = [...(run.absent ?? []), ...absent];
}

/** Moves the cursor to the highest `updated_at` that was delivered. */
async function commit(run: SyncRun): Promise<SyncReport> {
  const { job, highest: after, refetch, deletions } = run;
  const warnings = warningsOf(run);
  const counts = countsOf(run);
  const before = run.resumeAt ?? run.cursor;
  const request = { ...targetOf(job), before, after, refetch, deletions, counts, warnings, ...afterSuccess(run) };
  const { cursor, recovered } = await CancellationScope.nonCancellable(() =>
    step(job, `move the cursor to ${after}`).commit(request),
  );
  const report = reportOf(run, cursor);
  log.info('Sync succeeded', { object: job.object, cursor, ...counts });
  for (const warning of warnings) log.warn(warning);
  if (recovered) await alert(job, 'recovered', report.summary);
  return report;
}

/** Records the failure and what was delivered. The cursor stays where it was. Gives the error that closes the run. */
async function fail(job: Job, run: SyncRun | undefined, error: unknown): Promise<unknown> {
  const cause = run?.fault ? namingAll(run.fault, run.blamed, job.object, explain(error)) : explain(error);
  const explanation = { ...cause, message: aimed(cause.message, run?.job ?? job) };
  const outcome = {
    ...targetOf(job),
    failure: explanation.message.slice(0, 2000).toWellFormed(),
    counts: run ? countsOf(run) : null,
    warnings: run ? warningsOf(run) : [],
    left: run && afterFailure(run),
  };
  const limits = { scheduleToCloseTimeout: '40 seconds' } as const;
  const cursor = await bestEffort(() => step(job, 'record the failure', limits).recordFailure(outcome));
  const position = cursor ? `The cursor stays at ${cursor}` : 'The cursor stays';
  const message =
    explanation.type === 'CursorMissing'
      ? explanation.message
      : `${explanation.message}\n${position}, and the next run reads these ${job.object} again.`;
  await alert(job, 'failed', message);
  return closingError(error, { ...explanation, message });
}
