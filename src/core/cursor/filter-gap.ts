// What a change of SYNC_FILTER leaves unread.
import { type Filter, isWithin } from '../filter.js';
import { DAY_MS, earlier, iso, SECOND_MS } from '../instants.js';
import { command, type Message } from '../message.js';
import type { TimeRange } from '../time-range.js';

/** The orders that were last updated from `from` and before `to`, which an earlier filter may have left out. */
export interface FilterGap {
  from: string;
  to: string;
}

/** What the cursor remembers: the last run's filter, and what no backfill has read since it widened. */
export interface FilterState {
  filter?: Filter;
  filterGap?: FilterGap;
}

/** After this, a gap that is still open is taken to be wanted. */
const REMINDER_MS = 30 * DAY_MS;

/** Notes the filter of a run whose window ends at `end`, and gives the warning about any gap. */
export function noteFilter(state: FilterState, filter: Filter | undefined, start: string, end: string): Message[] {
  if (!isWithin(filter, state.filter))
    state.filterGap = { from: earlier(state.filterGap?.from ?? null, start), to: iso(Date.parse(end) + SECOND_MS) };
  state.filter = filter;
  if (state.filterGap && Date.parse(end) - Date.parse(state.filterGap.to) > REMINDER_MS) delete state.filterGap;
  if (!state.filterGap) return [];
  const { from, to } = state.filterGap;
  const problem = 'SYNC_FILTER has changed, and the table lacks the earlier orders that it now lets in.';
  const backfill = command('backfill', '--from', from, '--to', to);
  return [
    [`${problem} To fill the gap, run: `, backfill, ' (with an earlier --from if you have loaded earlier history)'],
  ];
}

/** Takes off the gap what a backfill has read of its beginning. */
export function fillGap(state: FilterState, { range, filter }: { range: TimeRange; filter?: Filter }): void {
  const gap = state.filterGap;
  if (!gap || !isWithin(state.filter, filter) || Date.parse(range.from) > Date.parse(gap.from)) return;
  const readToMs = Math.max(Date.parse(range.to) + SECOND_MS, Date.parse(gap.from));
  state.filterGap = readToMs < Date.parse(gap.to) ? { ...gap, from: iso(readToMs) } : undefined;
}
