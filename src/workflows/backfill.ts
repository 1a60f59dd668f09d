import { ApplicationFailure, continueAsNew, ContinueAsNew, upsertMemo } from '@temporalio/workflow';
import { idsOf, type Skip } from '../core/cursor/state.js';
import { iso, type Moment, SECOND_MS } from '../core/instants.js';
import { type Job, type JobInput, jobOf, type ObjectName, targetOf } from '../core/job.js';
import { contentsOf } from '../core/page.js';
import { isBulk, type Via } from '../core/bulk/exports.js';
import { progressOf, type Reading, warningsOf } from '../core/paging/scan.js';
import { BEGINNING, exclusiveEnd, rangeOf, type TimeRange } from '../core/time-range.js';
import { loadRange, planExports } from './bulk/exports.js';
import { check } from './steps/check.js';
import { bestEffort, closingError, explain } from './steps/failure.js';
import { type PageSteps, planReading, readRange } from './paging/scan.js';
import { step } from './steps/step.js';

/** It needs either `from`, or `all` for the whole history. */
export interface BackfillInput extends JobInput {
  all?: boolean;
  from?: Moment;
  to?: Moment;
  /** By pages unless it says otherwise. */
  via?: Via;
}

export interface BackfillReport {
  summary: string;
  object: ObjectName;
  from: string;
  to: string;
  via: Via;
  read: number;
  inserted: number;
  skipped: Skip[];
  warnings: string[];
}

interface BackfillRun {
  job: Job;
  reading: Reading;
  skipped: Skip[];
  inserted: number;
  /** Whether a change of the filter has left a gap, which this run may fill. */
  hasGap?: boolean;
}

/** Delivers everything that was updated in a range. It never moves the cursor. */
export async function backfillWorkflow(input: BackfillInput, continued?: BackfillRun): Promise<BackfillReport> {
  let run = continued;
  try {
    run ??= await begin(input);
    const finished = await (isBulk(run) ? loadRange(run) : readRange(run.job, run.reading, deliverySteps(run)));
    if (!finished) return await continueAsNew<typeof backfillWorkflow>(input, run);
    await noteFilled(run);
    return report(run);
  } catch (error) {
    if (error instanceof ContinueAsNew) throw error;
    if (run?.hasGap) await bestEffort(noteFilled.bind(null, run));
    throw fail(run?.reading, error);
  }
}

async function begin(input: BackfillInput): Promise<BackfillRun> {
  const { job, end, warnings } = await check(jobOf(input, true));
  const { skipped, filterGap } = await step(job, 'read what is skipped').peekCursor(targetOf(job));
  const plan = input.via === 'bulk' ? planExports : planReading;
  const reading = await plan(job, await fixRange(job, input, end), warnings);
  return { job, reading, skipped, inserted: 0, hasGap: filterGap !== undefined };
}

/** All history reaches up to where the sync begins, which the cursor is told before any row is written. */
async function fixRange(job: Job, { all, from, to }: BackfillInput, end: string): Promise<TimeRange> {
  if (from && !all) return rangeOf('updated_at', from, to, end);
  if (!all || from || to) throw ApplicationFailure.nonRetryable('A backfill takes either a range or "all".', 'Usage');
  const meetsSyncAt = await step(job, `let the first sync begin at ${end}`).handOver({
    ...targetOf(job),
    end,
    filter: job.filter,
  });
  return rangeOf('updated_at', BEGINNING, undefined, meetsSyncAt);
}

/** Takes what is delivered off the gap that a change of the filter left, so that a continuation can close it. */
async function noteFilled({ job, reading, hasGap }: BackfillRun): Promise<void> {
  if (!hasGap) return;
  const { doneBefore } = progressOf(reading);
  const range = doneBefore ? { ...reading.range, to: iso(Date.parse(doneBefore) - SECOND_MS) } : reading.range;
  await step(job, 'note what was filled').fillGap({ ...targetOf(job), range, filter: job.filter });
}

function deliverySteps(run: BackfillRun): PageSteps {
  const { job } = run;
  return {
    fetch: (request, summary) => step(job, summary).fetchPage(request),
    async handle(page) {
      const rules = { skipped: idsOf(run.skipped).filter((id) => page.ids.includes(id)) };
      const { chunks } = await step(job, `${page.ids.length} ${job.object}`).map({ job, ...contentsOf(page), rules });
      for (const chunk of chunks) {
        await step(job, `${chunk.rows} rows`).insertChunk({ ...targetOf(job), chunk });
        run.inserted += chunk.rows;
      }
    },
  };
}

function report(run: BackfillRun): BackfillReport {
  const {
    job: { object },
    reading,
    inserted,
    skipped,
  } = run;
  const { range, read } = reading;
  const warnings = warningsOf(run);
  const [from, to] = [range.from, exclusiveEnd(range)];
  const summary = `Delivered ${inserted} ${object} updated from ${from} up to ${to}.`;
  return { summary, object, from, to, via: isBulk(run) ? 'bulk' : 'pages', read, inserted, skipped, warnings };
}

function fail(reading: Reading | undefined, error: unknown): unknown {
  const explanation = explain(error);
  const progress = reading && progressOf(reading);
  if (!progress?.doneBefore) return closingError(error, explanation);
  upsertMemo({ progress });
  const message = `${explanation.message}\nEverything in the range before ${progress.doneBefore} is delivered.`;
  return closingError(error, { ...explanation, message });
}
