// A backfill by bulk export. Shopify exports several parts at once, and the oldest are loaded meanwhile.
import {
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { idsOf, type Skip } from '../../core/cursor/state.js';
import { eventsFrom, lackingVersionColumns } from '../../core/deletions/events.js';
import { iso, MINUTE_MS } from '../../core/instants.js';
import type { Job } from '../../core/job.js';
import {
  type BulkReading,
  type ExportFault,
  nextToExport,
  type Part,
  rangeOfPart,
  redoPart,
  shouldHalve,
} from '../../core/bulk/exports.js';
import { addWarnings, newReading } from '../../core/paging/scan.js';
import { tuningOf } from '../../core/tuning.js';
import { isEmpty, type TimeRange } from '../../core/time-range.js';
import { markDeleted } from '../deletions/sync.js';
import { bestEffort, explain } from '../steps/failure.js';
import { showProgress } from '../paging/progress.js';
import { RETRY, step } from '../steps/step.js';

export interface BulkRun {
  job: Job;
  reading: BulkReading;
  skipped: Skip[];
  inserted: number;
}

export async function planExports(job: Job, range: TimeRange, warnings: string[]): Promise<BulkReading> {
  const slices = isEmpty(range)
    ? []
    : await step(job, 'cut the range into parts', patiently(job)).planParts({ job, range });
  return {
    ...newReading(range, [], [], tuningOf(job)),
    warnings,
    slices,
    total: slices.reduce((sum, { expected }) => sum + expected, 0),
    key: workflowInfo().firstExecutionRunId,
    startedAt: iso(Date.now()),
    partsLoaded: 0,
    withheld: [],
  };
}

/** Gives false if the run must continue as new first. However it fails, it leaves no export running. */
export async function loadRange(run: BulkRun): Promise<boolean> {
  const { job, reading } = run;
  try {
    await exportAndLoad(run);
    if (reading.slices.length > 0) return false;
    await markDeletedMeanwhile(run);
    return true;
  } catch (error) {
    const limits = { scheduleToCloseTimeout: '2 minutes', retry: { ...RETRY, maximumAttempts: 5 } } as const;
    await bestEffort(() => step(job, 'cancel the exports', limits).cancelExports({ job, key: reading.key }));
    throw error;
  }
}

/** Ends with no step under way, so that none starts an export or stores a part after the run has said where it stands. */
async function exportAndLoad(run: BulkRun): Promise<void> {
  const { job, reading } = run;
  const tuning = tuningOf(job);
  const busy = new Set<Part>();
  const faults: unknown[] = [];
  let [turns, refusedAtTurn] = [0, -1];

  async function advance(part: Part): Promise<void> {
    busy.add(part);
    await (part.export?.completed ? load : watch)(run, part).catch((error: unknown) => faults.push(error));
    busy.delete(part);
    turns++;
  }

  while (reading.slices.length > 0 && faults.length === 0 && !(turns > 0 && shouldContinueAsNew(job))) {
    showProgress(job, reading);
    for (const part of reading.slices.slice(0, tuning.loadLanes))
      if (part.export && !busy.has(part)) void advance(part);
    const [next, turn] = [nextToExport(reading, tuning), turns];
    if (next && refusedAtTurn < turn) {
      await startExport(run, next).catch((error: unknown) => faults.push(error));
      if (!next.export) refusedAtTurn = turn;
    } else if (busy.size > 0) await condition(() => turns > turn);
    else {
      await sleep('10 seconds', { summary: 'wait for one of the later exports to free its slot' });
      turns++;
    }
  }
  await condition(() => busy.size === 0);
  if (faults.length > 0) throw faults[0];
}

async function startExport({ job, reading }: BulkRun, part: Part): Promise<void> {
  const isNext = part === reading.slices[0];
  const order = { askedAt: iso(Date.now()), withheld: reading.withheld };
  const request = { job, key: reading.key, range: rangeOfPart(part), ...order, isNext };
  const options = { cancellationType: 'WAIT_CANCELLATION_COMPLETED' } as const;
  const id = await step(job, `export ${describe(job, part)}`, options).startExport(request);
  if (id !== null) part.export = { id, ...order };
}

/** Returns with the export completed, or still running, or with the part in line to be exported again. */
async function watch(run: BulkRun, part: Part): Promise<void> {
  const { job, reading } = run;
  if (!part.export) return;
  const request = { job, key: reading.key, range: rangeOfPart(part), export: part.export };
  const state = await step(job, `wait for ${describe(job, part)}`, patiently(job)).watchExport(request);
  if (state === 'completed') part.export.completed = true;
  else if (state !== 'running') await redo(run, part, state);
}

async function load(run: BulkRun, part: Part): Promise<void> {
  const { job, reading } = run;
  if (!part.export) return;
  const request = { job, key: reading.key, range: rangeOfPart(part), export: part.export };
  const rules = { expected: part.expected, skipped: idsOf(run.skipped) };
  const loaded = await step(job, `load ${describe(job, part)}`, patiently(job)).loadPart({ ...request, ...rules });
  if ('problem' in loaded) return redo(run, part, loaded);
  reading.slices = reading.slices.filter((other) => other !== part);
  reading.partsLoaded += 1;
  reading.read += loaded.read;
  run.inserted += loaded.rows;
  const leftOut = loaded.recovered > 0 ? [`Shopify left ${job.object} out of an export. They were read by id.`] : [];
  addWarnings(reading, [...loaded.warnings, ...leftOut]);
}

/** A sync that met a deletion between a record's export and its load found no row to mark. */
async function markDeletedMeanwhile({ job, reading, skipped }: BulkRun): Promise<void> {
  if (reading.partsLoaded === 0 || lackingVersionColumns(job.columns).length > 0) return;
  const from = eventsFrom(reading.startedAt, 0);
  try {
    const limits = { retry: { ...RETRY, maximumAttempts: 3 } };
    const { ids } = await step(job, `deletions since ${from}`, limits).listDeletions({ job, from });
    await markDeleted(
      job,
      ids.filter((id) => !idsOf(skipped).includes(id)),
    );
  } catch (error) {
    if (isCancellation(error) || explain(error).type === 'BigQueryInsertErrors') throw error;
    addWarnings(reading, [`What was deleted during the backfill is not marked. ${explain(error).message}`]);
  }
}

async function redo({ job, reading }: BulkRun, part: Part, fault: ExportFault): Promise<void> {
  const request = { job, range: rangeOfPart(part), size: Math.ceil(part.expected / 2) };
  const smaller = shouldHalve(part, fault, tuningOf(job))
    ? await step(job, 'cut the part smaller', patiently(job)).planParts(request)
    : [];
  const refusal = redoPart(reading, part, fault, smaller, tuningOf(job));
  if (refusal) throw ApplicationFailure.nonRetryable(`${refusal} Go on later, or with --via pages.`, 'ShopifyExport');
}

function describe({ object }: Job, { expected, from }: Part): string {
  return `about ${expected} ${object} from ${from}`;
}

/** One try of these steps may outlast `retryForMs`, so that bounds the number of tries instead: as many as fit in it. */
function patiently({ retryForMs }: Job): ActivityOptions {
  const quickTries = Math.min(7, Math.log2(1 + retryForMs / RETRY.initialInterval));
  return {
    scheduleToCloseTimeout: undefined,
    scheduleToStartTimeout: Math.max(retryForMs, MINUTE_MS),
    // BigQuery gives a load job six hours.
    startToCloseTimeout: '7 hours',
    retry: { ...RETRY, maximumAttempts: 1 + Math.floor(quickTries + retryForMs / RETRY.maximumInterval) },
  };
}

/** Waiting adds little history, so an execution must also end before its timeout. A request to cancel would not reach the next. */
function shouldContinueAsNew(job: Job): boolean {
  const { continueAsNewSuggested, historySize, runStartTime } = workflowInfo();
  const { plainHistoryBytes, exportForMs } = tuningOf(job);
  const isFull =
    continueAsNewSuggested || historySize > plainHistoryBytes || Date.now() - runStartTime.getTime() > exportForMs;
  return isFull && !CancellationScope.current().consideredCancelled;
}
