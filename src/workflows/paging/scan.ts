// Decides which page is fetched when. The workflow that calls it says how a page is fetched, and what becomes of it.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { Budget } from '../../core/paging/budget.js';
import type { Headway } from '../../core/sync/sent-pages.js';
import type { Job } from '../../core/job.js';
import type { FetchRequest, Page } from '../../core/page.js';
import type { Count } from '../../core/reader.js';
import { addWarnings, type Counted, newReading, paceOf, type Reading } from '../../core/paging/scan.js';
import { cut, fillPages, joinSmall, partsFor, shareOut, type Slice } from '../../core/paging/slices.js';
import { secondsIn, type Span, without } from '../../core/spans.js';
import { tuningOf } from '../../core/tuning.js';
import type { TimeRange } from '../../core/time-range.js';
import { showProgress } from './progress.js';
import { step } from '../steps/step.js';

/** A page's slice, and how often that had started again when the page was fetched. */
export type Place = Pick<Slice, 'from' | 'to' | 'pass'>;

export interface PageSteps<Where extends unknown[] = [slice?: Place]> {
  fetch: (request: FetchRequest, summary: string) => Promise<Page | null>;
  /** Gets each page that has records, with its place if it was read by time. */
  handle: (page: Page, ...where: Where) => Promise<void>;
}

/** What is known of a range before it is read. */
interface Known extends Partial<Pick<Headway, 'done' | 'pace'>> {
  counted?: Counted;
}

/** A count is only a hint, so a run goes on without it. Whatever is really wrong will fail the first page. */
async function count(job: Job, range: TimeRange): Promise<Count | undefined> {
  try {
    const limits = { retry: { maximumAttempts: 2, initialInterval: 500 } };
    return await step(job, `count ${range.from} to ${range.to}`, limits).count({ job, range });
  } catch (error) {
    if (isCancellation(error)) throw error;
    return undefined;
  }
}

/** Counts what is left to read of a range. Of many small stretches, only the longest are worth a call. */
export async function planReading(job: Job, range: TimeRange, warnings: string[], known: Known = {}): Promise<Reading> {
  const { done = [], pace, counted } = known;
  const tuning = tuningOf(job);
  const spans = without(range, done);
  const longest = spans.toSorted((first, second) => secondsIn(second) - secondsIn(first)).slice(0, tuning.maxLanes);
  const countOf = (span: Span): Promise<Count | undefined> =>
    longest.includes(span) ? count(job, { ...range, ...span }) : Promise.resolve(undefined);
  const hints = counted && done.length === 0 ? [counted.hint] : await Promise.all(spans.map(countOf));
  return { ...newReading(range, spans, hints, tuning), ...pace, endPassesAtMs: counted?.endPassesAtMs, warnings };
}

/** Reads some records by id, a page at a time. Returns the ids that Shopify did not show. */
export async function readIds(job: Job, ids: string[], { fetch, handle }: PageSteps<[]>): Promise<string[]> {
  const { idsPerPage, pageBytes } = tuningOf(job);
  const absent: string[] = [];
  for (let left = ids, limit = idsPerPage; left.length > 0;) {
    const asked = left.slice(0, limit);
    const request = { job, selection: { ids: asked }, token: null, limit, maxBytes: pageBytes };
    const page = await fetch(request, `${asked.length} ${job.object} by id`);
    if (page && page.ids.length > 0) await handle(page);
    const missed = page?.absent ?? asked.filter((id) => !page?.ids.includes(id));
    const answered = new Set([...(page?.ids ?? []), ...missed]);
    absent.push(...missed);
    left = left.filter((id) => !answered.has(id));
    limit = Math.min(idsPerPage, page?.nextLimit ?? limit);
  }
  return absent;
}

/**
 * Reads a range as several slices at once, and hands each page on while the next is fetched.
 * Returns false if the history is full first. The caller then continues as new with the same `reading`.
 *
 * Steps that are unblocked together are scheduled in the order of their depth in awaits, and replay depends on it:
 * a handler's next insert first, then the handler of a page just fetched, then the progress.
 */
export async function readRange(job: Job, reading: Reading, { fetch, handle }: PageSteps<[Place]>): Promise<boolean> {
  const { range, slices, endPassesAtMs = 0 } = reading;
  const tuning = tuningOf(job);
  const { lanes, sliceSize: size } = paceOf(reading, tuning);
  const budget = new Budget(tuning, workflowInfo().historySize, reading.pageBytes);
  /** Slices with a call to Shopify under way, and those whose last page has been fetched. */
  const [calling, exhausted] = [new Set<Slice>(), new Set<Slice>()];
  const pagesInHand = new Map<Slice, number>();
  let running = 0;
  let failure: { error: unknown } | undefined;

  function nextSlice(): Slice | undefined {
    if (calling.size >= lanes || running >= tuning.maxPages || !budget.allowsCall) return undefined;
    return slices.find((slice) => !calling.has(slice) && !exhausted.has(slice));
  }

  /** Counts all parts at once but the last, which gets what is left. */
  async function split(slice: Slice, partCount: number): Promise<void> {
    budget.startCounts(partCount);
    const parts = cut(slice, partCount);
    const hints = await Promise.all(parts.slice(0, -1).map(({ from, to }) => count(job, { ...range, from, to })));
    const counts = hints.map((hint) => hint?.count);
    const joined = joinSmall(shareOut(slice.expected, parts, counts), size);
    const { pageMargin, sliceTolerance } = tuning;
    const filled = pageMargin === null ? joined : fillPages(joined, sliceTolerance * size, pageMargin);
    slices.splice(slices.indexOf(slice), 1, ...filled);
    calling.delete(slice);
  }

  async function fetchNext({ from, to, token, limit }: Slice): Promise<Page | null> {
    const request = { job, selection: { field: range.field, from, to }, token, limit, maxBytes: tuning.pageBytes };
    budget.startFetch();
    if (to === range.to && Date.now() < endPassesAtMs)
      await sleep(endPassesAtMs - Date.now(), { summary: `let ${to} pass` });
    const page = await fetch(request, `${from} to ${to}, ${token === null ? 'first' : 'next'} page of up to ${limit}`);
    budget.endFetch(page?.packed.length ?? 0);
    return page;
  }

  async function carry(page: Page, slice: Place): Promise<void> {
    const bytes = page.packed.length;
    // Several waiters wake at once, so each must look again.
    while (!budget.canCarry(bytes)) await condition(() => budget.canCarry(bytes));
    budget.carry(bytes);
    await handle(page, slice);
    budget.release(bytes);
  }

  /** Pages may come in any order, so only the same bounds are sure to cover what is left. */
  function restart(slice: Slice): void {
    slice.token = null;
    if (++slice.pass <= tuning.maxRestarts) return;
    const problem = `Shopify refused its own page link ${slice.pass} times, for ${slice.from} to ${slice.to}.`;
    throw ApplicationFailure.nonRetryable(`${problem} Run again, or try the other SHOPIFY_API.`, 'ShopifyRequest');
  }

  async function readPage(slice: Slice): Promise<void> {
    const { from, to, pass } = slice;
    const page = await fetchNext(slice);
    calling.delete(slice);
    if (!page) {
      restart(slice);
      return;
    }
    Object.assign(slice, { token: page.next, limit: page.nextLimit });
    if (page.next === null) exhausted.add(slice);
    addWarnings(reading, page.warnings);

    pagesInHand.set(slice, (pagesInHand.get(slice) ?? 0) + 1);
    if (page.ids.length > 0) await carry(page, { from, to, pass });
    reading.read += page.ids.length;
    const inHand = (pagesInHand.get(slice) ?? 0) - 1;
    pagesInHand.set(slice, inHand);
    if (inHand === 0 && exhausted.has(slice)) slices.splice(slices.indexOf(slice), 1);
    showProgress(job, reading);
  }

  function start(slice: Slice): void {
    running++;
    calling.add(slice);
    const parts = partsFor(slice, size, lanes, tuning.sliceTolerance);
    void (parts > 1 ? split(slice, parts) : readPage(slice))
      .catch((error: unknown) => (failure ??= { error }))
      .finally(() => running--);
  }

  await CancellationScope.cancellable(async () => {
    showProgress(job, reading);
    for (;;) {
      await condition(() => failure !== undefined || running === 0 || nextSlice() !== undefined);
      if (failure) {
        // The first fault stops the other slices.
        CancellationScope.current().cancel();
        throw failure.error;
      }
      const slice = nextSlice();
      if (slice) start(slice);
      else if (running === 0) return;
    }
  });
  reading.pageBytes = budget.pageBytes;
  return slices.length === 0;
}
