// The steps of a verify. Each that returns a boolean returns false if the history is full first, and can be resumed.
import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.js';
import { idsOf } from '../../core/cursor/state.js';
import { type Job, targetOf } from '../../core/job.js';
import type { Chunk } from '../../core/page.js';
import { MAX_PAGE_SIZE } from '../../core/reader.js';
import { addWarnings } from '../../core/paging/scan.js';
import { sumOf } from '../../core/verify/tally.js';
import { tuningOf } from '../../core/tuning.js';
import {
  type Gone,
  isImplausible,
  massDeletionProblem,
  type Part,
  type QueryResult,
  type Rules,
  type Scope,
  type Stretch,
} from '../../core/verify/plan.js';
import type { Findings } from '../../core/verify/report.js';
import { isEmpty } from '../../core/time-range.js';
import { readRange } from '../paging/scan.js';
import { showProgress } from '../paging/progress.js';
import { step } from '../steps/step.js';

export type Peeked = Awaited<ReturnType<Activities['peekCursor']>>;

export interface VerifyRun extends Required<Omit<Findings, 'days'>>, Pick<Findings, 'days'> {
  scope: Scope;
  rules: Omit<Rules, 'skipped' | 'repair'>;
  allowMassDeletion: boolean;
  /** The parts of the table that are yet to be queried, how many records all parts hold, and how many are done. */
  parts: Part[];
  stored: { total: number; done: number };
  /** Where the parts that are compared by content end. */
  lastId: string;
  /** The query whose records are being compared. */
  current?: { result: QueryResult; byContent: boolean; stretches: Stretch[] };
  /** The deleted records that wait to be marked. */
  gone: Gone[];
  /** Records dated in the future, which Shopify may list on any page. */
  strays: string[];
}

export function noRangeError(start: string | null): ApplicationFailure {
  const cause = start === null ? 'No sync has run yet' : `The sync began at ${start}`;
  return ApplicationFailure.nonRetryable(`${cause}, so there is no range to verify. Give --from.`, 'Usage');
}

/** For counts, which must be of the same records as the list of ids. */
export function unfiltered(job: Job): Job {
  return { ...job, filter: undefined };
}

export function isHistoryFull(job: Job): boolean {
  return workflowInfo().continueAsNewSuggested || workflowInfo().historySize > tuningOf(job).plainHistoryBytes;
}

export async function mend(run: Findings, chunks: Chunk[]): Promise<void> {
  for (const chunk of chunks) {
    await step(run.job, `${chunk.rows} rows`).insertChunk({ ...targetOf(run.job), chunk });
    run.repaired += chunk.rows;
  }
}

function takeUp(run: VerifyRun, result: QueryResult, byContent: boolean): void {
  run.billed = { queries: run.billed.queries + 1, bytes: run.billed.bytes + result.bytesBilled };
  const starts = Array.from({ length: Math.ceil(result.rows / MAX_PAGE_SIZE) }, (_, index) => index * MAX_PAGE_SIZE);
  run.current = { result, byContent, stretches: starts.map((start) => ({ start, end: start + MAX_PAGE_SIZE })) };
}

async function markWaiting(run: VerifyRun): Promise<void> {
  while (run.gone.length > 0) {
    const gone = run.gone.splice(0, 4 * MAX_PAGE_SIZE);
    await mend(
      run,
      await step(run.job, `${gone.length} deleted ${run.job.object}`).markDeleted({ job: run.job, gone }),
    );
  }
}

/** Compares the records of the current query, several stretches at once, and mends what is missing or stale. */
async function compareCurrent(run: VerifyRun): Promise<boolean> {
  const { job, current, reading, repair, stored } = run;
  const rules = { ...run.rules, repair, skipped: idsOf(run.skipped) };
  const { compareLanes, compareForMs } = tuningOf(job);
  // Each stretch at once may bring back a page of rows, and all of them must fit in the history.
  const lanes = Math.min(reading.lanes, compareLanes);
  while (current && current.stretches.length > 0) {
    // These steps are small, so on a slow shop an execution would meet its timeout before its history is full.
    if (isHistoryFull(job) || Date.now() - workflowInfo().runStartTime.getTime() > compareForMs) return false;
    const { result, byContent, stretches } = current;
    const round = stretches.splice(0, lanes).map(async (stretch) => {
      const summary = `rows ${stretch.start + 1} to ${Math.min(stretch.end, result.rows)} of ${result.rows}`;
      return { stretch, ...(await step(job, summary).compareStretch({ job, rules, result, stretch, byContent })) };
    });
    for (const { stretch, tally, chunks, gone, left, warnings } of await Promise.all(round)) {
      await mend(run, chunks);
      run.tally = sumOf(run.tally, tally);
      addWarnings(reading, warnings);
      if (repair) run.gone.push(...gone);
      if (left.length > 0) stretches.unshift({ ...stretch, left });
      else stored.done = Math.min(stored.total, stored.done + MAX_PAGE_SIZE);
    }
    if (run.allowMassDeletion) await markWaiting(run);
    else if (isImplausible(run.tally.deleted.count, stored.total)) run.gone = [];
    if (reading.read === 0) showProgress(job, { ...reading, slices: [], read: stored.done, total: stored.total });
  }
  run.current = undefined;
  return true;
}

/** Asks Shopify by id for each record that the table holds. This finds what is stale and what is deleted. */
export async function compareStored(run: VerifyRun): Promise<boolean> {
  const { job, scope } = run;
  while (await compareCurrent(run)) {
    const part = run.parts.shift();
    if (!part) return true;
    const result = await step(job, `${part.size} stored ${job.object}`).queryPart({ job, scope, part });
    takeUp(run, result, part.standing === 'inside');
  }
  return false;
}

/** Lists Shopify's ids, and compares those that the table did not account for. This finds what is missing. */
export async function compareListed(run: VerifyRun): Promise<boolean> {
  const { job, scope, reading, lastId } = run;
  if (reading.slices.length === 0) return true;
  /** By id, whether the record matches the filter. */
  const listed = new Map<string, boolean>();
  // All that one execution lists goes into one query, so its calls decide how many queries a run is billed for.
  const tuning = { ...tuningOf(job), historyCalls: tuningOf(job).queryRecords / MAX_PAGE_SIZE };
  if (workflowInfo().historySize > tuning.historyBytes / 3) return false;
  const finished = await readRange({ ...unfiltered(job), tuning }, reading, {
    async fetch(request, summary) {
      const page = await step(job, summary).listIds({ ...request, job });
      const strays = scope.to ? [] : (page?.strays ?? []).filter((id) => !run.strays.includes(id));
      run.strays.push(...strays);
      for (const id of [...(page?.ids ?? []), ...strays]) listed.set(id, !page?.excluded?.includes(id));
      return page;
    },
    handle: () => Promise.resolve(),
  });
  const shown = run.gone.find(({ id }) => listed.has(id))?.id;
  if (shown) throw brokenShopifyError(`lists ${shown} among its ${job.object}, but does not show it when asked by id`);
  if (listed.size > 0) {
    const those = (matches: boolean): string[] => [...listed.keys()].filter((id) => listed.get(id) === matches);
    const request = { job, scope, lastId, matching: those(true), excluded: those(false) };
    takeUp(run, await step(job, `${listed.size} listed ${job.object}`).queryUncovered(request), true);
  }
  return (await compareCurrent(run)) && finished;
}

function brokenShopifyError(fault: string): ApplicationFailure {
  const problem = `Shopify ${fault}, so nothing that it says can be relied on. Run again later, or try the other SHOPIFY_API.`;
  return ApplicationFailure.nonRetryable(problem, 'ShopifyUnavailable');
}

/** Edits and deletions only take records out of a range. So a count after the listing should not exceed it. */
export async function checkListing({ job, reading, tally, skipped }: VerifyRun): Promise<void> {
  const { range, read, total } = reading;
  if (isEmpty(range) || read >= (total ?? Infinity)) return;
  const { count } = await step(job, 'count again').count({ job: unfiltered(job), range });
  if (read >= count) return;
  const fault = `counts ${count} ${job.object} in the range, but listed ${read}`;
  // Where the table does not make up the number either, some record is in neither.
  if (read === 0 || tally.compared + tally.newer + skipped.length < count) throw brokenShopifyError(fault);
  addWarnings(reading, [`Shopify ${fault}. If the table lacks one that was not listed, verify cannot tell.`]);
}

/** Comes last, since only then is it known how many are gone, and whether Shopify's other answers hold together. */
export async function markDeleted(run: VerifyRun): Promise<void> {
  const { job, tally, stored } = run;
  if (run.repair && !run.allowMassDeletion && isImplausible(tally.deleted.count, stored.total)) {
    const problem = massDeletionProblem(tally.deleted.count, stored.total, job.object);
    throw ApplicationFailure.nonRetryable(
      `${problem}\nAmong them: ${tally.deleted.sampleIds.join(', ')}`,
      'MassDeletion',
    );
  }
  await markWaiting(run);
}
