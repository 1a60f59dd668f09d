// The steps of a verify that release 0.1.0 began, so that its history replays and the run ends. Do not reorder them.
import { idsOf } from '../core/cursor/state.js';
import type { Job } from '../core/job.js';
import { contentsOf } from '../core/page.js';
import { emptyTally, sumOf, type Tally } from '../core/verify/tally.js';
import type { VerifyInput } from '../core/verify/plan.js';
import { blindSpots, type Findings } from '../core/verify/report.js';
import { isEmpty, rangeOf } from '../core/time-range.js';
import { check } from './steps/check.js';
import { planReading, readRange } from './paging/scan.js';
import { step } from './steps/step.js';
import { isHistoryFull, mend, noRangeError, type Peeked } from './verify/compare.js';

export interface FormerRun extends Findings {
  cursor: string | null;
  /** For each slice being read, so that one that restarts is not counted twice. */
  open: Record<string, { pass: number; tally: Tally }>;
  /** The last id looked at for deletions, or null when there are no more to look at. */
  afterId: string | null;
}

export async function beginFormer(unchecked: Job, input: VerifyInput, peeked: Peeked): Promise<FormerRun> {
  const { start, cursor, skipped } = peeked;
  const from = input.from ?? (start === null ? undefined : { at: start });
  if (!from) throw noRangeError(start);
  const { job, end, warnings } = await check(unchecked);
  const blind = blindSpots(job);
  const range = rangeOf(input.created ? 'created_at' : 'updated_at', from, input.to, end);
  if (!input.from && isEmpty(range)) throw noRangeError(start);
  const reading = await planReading(job, range, [...warnings, ...blind]);
  const findings = { job, reading, skipped, repair: input.repair ?? false, repaired: 0, tally: emptyTally() };
  return { ...findings, cursor, open: {}, afterId: blind.length === 0 ? '0' : null };
}

/** Returns false if the history is full first. */
export async function compareFormer(run: FormerRun): Promise<boolean> {
  const { job, reading, cursor, repair } = run;
  const skipped = idsOf(run.skipped);
  const finished = await readRange(job, reading, {
    fetch: (request, summary) => step(job, summary).fetchPage(request),
    async handle(page, { from, pass }) {
      const request = { job, ...contentsOf(page), cursor, repair, skipped };
      const { chunks, tally } = await step(job, `${page.ids.length} ${job.object}`).compare(request);
      await mend(run, chunks);
      const slice = run.open[from];
      if (!slice || slice.pass < pass) run.open[from] = { pass, tally };
      else if (slice.pass === pass) slice.tally = sumOf(slice.tally, tally);
    },
  });
  const isOpen = ([from]: [string, unknown]): boolean => reading.slices.some((slice) => slice.from === from);
  const closed = Object.entries(run.open).filter((entry) => !isOpen(entry));
  run.tally = sumOf(run.tally, ...closed.map(([, { tally }]) => tally));
  run.open = Object.fromEntries(Object.entries(run.open).filter(isOpen));
  if (!finished) return false;

  while (run.afterId !== null) {
    if (isHistoryFull(job)) return false;
    const request = { job, repair, range: reading.range, afterId: run.afterId, skipped };
    const found = await step(job, `stored ${job.object} after id ${run.afterId}`).findDeleted(request);
    await mend(run, found.chunks);
    [run.tally, run.afterId] = [sumOf(run.tally, found.tally), found.lastId];
  }
  return true;
}
