// Which orders are read, and what a change of that leaves unread.
import { DAY_MS, earlier, iso, SECOND_MS } from './instants.js';
import type { TimeRange } from './time-range.js';

export interface Term {
  field: 'financial_status' | 'fulfillment_status' | 'status' | 'test' | 'tag';
  value: string;
  negated?: boolean;
}

/** An order matches if it meets some term of each group. */
export type Filter = Term[][];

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

function textOf({ field, value, negated }: Term): string {
  return `${negated ? '-' : ''}${field}:${field === 'tag' ? `"${value}"` : value}`;
}

/** In Shopify's search syntax. */
export function describeFilter(filter: Filter): string {
  const groups = filter.map((group) => group.map(textOf));
  return groups.map((terms) => (terms.length > 1 ? `(${terms.join(' OR ')})` : terms.join())).join(' AND ');
}

/** Whether every order that `narrow` lets in is sure to pass `wide`. No filter lets all in. */
export function isWithin(narrow: Filter = [], wide: Filter = []): boolean {
  const holds = (group: Term[], term: Term): boolean => group.map(textOf).includes(textOf(term));
  return wide.every((group) => narrow.some((other) => other.every((term) => holds(group, term))));
}

/** Notes the filter of a run whose window ends at `end`, and gives the warning about any gap. */
export function noteFilter(state: FilterState, filter: Filter | undefined, start: string, end: string): string[] {
  if (!isWithin(filter, state.filter))
    state.filterGap = { from: earlier(state.filterGap?.from ?? null, start), to: iso(Date.parse(end) + SECOND_MS) };
  state.filter = filter;
  if (state.filterGap && Date.parse(end) - Date.parse(state.filterGap.to) > REMINDER_MS) delete state.filterGap;
  if (!state.filterGap) return [];
  const { from, to } = state.filterGap;
  return [
    'SYNC_FILTER has changed, and the table lacks the earlier orders that it now lets in. To fill the gap, run: ' +
      `shopify-bq backfill --from ${from} --to ${to} (with an earlier --from if you have loaded earlier history)`,
  ];
}

/** Takes off the gap what a backfill has read of its beginning. */
export function fillGap(state: FilterState, { range, filter }: { range: TimeRange; filter?: Filter }): void {
  const gap = state.filterGap;
  if (!gap || !isWithin(state.filter, filter) || Date.parse(range.from) > Date.parse(gap.from)) return;
  const readToMs = Math.max(Date.parse(range.to) + SECOND_MS, Date.parse(gap.from));
  state.filterGap = readToMs < Date.parse(gap.to) ? { ...gap, from: iso(readToMs) } : undefined;
}
