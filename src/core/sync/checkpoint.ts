// What a sync hands on: to its own next execution, and through the cursor to the next run.
import { type CommitRequest, type FailRequest, idsOf } from '../cursor/state.js';
import { boundSent, type Headway, NO_HEADWAY, type SentPage, slower, unpackIds } from './sent-pages.js';
import { earlier, iso, later, SECOND_MS } from '../instants.js';
import { paceOf } from '../paging/scan.js';
import { pruneRecent } from './fingerprints.js';
import { overlaps, type Span, within, without } from '../spans.js';
import type { SyncRun } from './run.js';
import { tuningOf } from '../tuning.js';
import { windowStart } from '../time-range.js';

/** The last second that lies before the overlap of `time`, so that no more changes can show up in it. */
function settledBefore(time: string, { overlapMs }: SyncRun): string {
  return iso(Date.parse(windowStart(time, overlapMs)) - SECOND_MS);
}

function touching(pages: SentPage[], spans: Span[]): SentPage[] {
  return pages.filter((page) => spans.some((span) => overlaps(page, span)));
}

function bytesOf(...values: unknown[]): number {
  return JSON.stringify(values).length;
}

/** The run, cut down to fit a payload. */
export function carriedOn(run: SyncRun): SyncRun {
  const unfinished = [...run.reading.slices, ...run.held];
  const earlierSent = touching(run.headway.sent, unfinished);
  const sent = boundSent([...earlierSent, ...touching(run.sent, unfinished)]).slice(earlierSent.length);
  const from = windowStart(run.highest, run.overlapMs);
  const { recent, forgotten } = pruneRecent(run.recent, from, bytesOf(earlierSent, sent));
  const headway = { ...run.headway, sent: earlierSent };
  return { ...run, headway, sent, recent, forgotten: forgotten ? later(run.forgotten, forgotten) : run.forgotten };
}

/**
 * After a success. A burst with too many fingerprints to keep would be sent again by every run that has it in its
 * overlap. So once it has been read after it settled, it counts as done.
 */
export function afterSuccess(run: SyncRun): Pick<CommitRequest, 'recent' | 'headway'> {
  const { recent, forgotten, reading } = carriedOn({ ...run, sent: [], headway: NO_HEADWAY });
  const next = { from: windowStart(run.highest, run.overlapMs), to: reading.range.to };
  const burst = forgotten ? [{ ...next, to: earlier(forgotten, settledBefore(next.to, run)) }] : [];
  const done = within(next, [...run.headway.done, ...burst]);
  return { recent, headway: done.length > 0 ? { ...NO_HEADWAY, done } : undefined };
}

/** After a failure: what was acknowledged, and what is owed. */
export function afterFailure(run: SyncRun): NonNullable<FailRequest['left']> {
  const { reading, headway, blamed, held, highest } = run;
  const { range, slices, read } = reading;
  const tuning = tuningOf(run.job);
  // The last stretch before the highest time is read again, as after a success, unless runs are too short for that.
  const settled = settledBefore(headway.pace ? range.to : earlier(highest, range.to), run);
  const finished = without({ from: range.from, to: settled }, [...slices, ...held]);
  const done = within(range, [...headway.done, ...finished]);
  const own = run.sent.map((page) => ({ ...page, to: earlier(page.to, settled) }));
  const settledPages = own.filter(({ from, to }) => Date.parse(from) <= Date.parse(to));
  const sent = boundSent(touching([...settledPages, ...headway.sent], without(range, done)));

  const unfinished = touching(run.sent, without(range, done)).map(({ ids }) => unpackIds(ids).length);
  const stalled = slices.length > 0 && !run.fault && 2 * unfinished.reduce((sum, size) => sum + size, 0) > read;
  const pace = stalled ? slower(paceOf(reading, tuning), Math.max(...unfinished)) : headway.pace;

  const skipped = new Set(idsOf(run.skipped));
  // A new culprit's page is held, so one that does not fit here is still read again.
  const room = Math.max(headway.owed.length, tuning.maxCulprits);
  const owed = [...new Set([...headway.owed, ...blamed])].slice(0, room);
  const culprits = [...new Set([...blamed, ...run.culprits])].filter((id) => !skipped.has(id)).slice(0, room);
  return {
    headway: { done, sent, owed, highest, pace } satisfies Headway,
    recent: pruneRecent(run.recent, range.from, bytesOf(sent)).recent,
    culprits,
    refetched: run.refetch.filter(({ id }) => run.refetched.includes(id)),
  };
}
