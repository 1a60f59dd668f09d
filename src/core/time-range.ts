import { ceilToSecond, floorToSecond, iso, type Moment, resolveMoment, SECOND_MS } from './instants.js';

/** Both ends are included, to the second, as in Shopify's filters. */
export interface TimeRange {
  field: 'updated_at' | 'created_at';
  from: string;
  to: string;
}

/** Shopify can show a change some time after the `updated_at` that it carries, so a window begins before its cursor. */
export function windowStart(cursor: string, overlapMs: number): string {
  return iso(floorToSecond(Date.parse(cursor) - overlapMs));
}

/** Where all history begins: before Shopify did. */
export const BEGINNING = { at: '2000-01-01T00:00:00Z' };

/** A user's range includes `from` and excludes `to`. Shopify's includes both, and none may pass the window's end. */
export function rangeOf(field: TimeRange['field'], from: Moment, to: Moment | undefined, end: string): TimeRange {
  const endMs = Date.parse(end);
  const toMs = to ? Math.min(endMs, ceilToSecond(resolveMoment(to, endMs)) - SECOND_MS) : endMs;
  return { field, from: iso(ceilToSecond(resolveMoment(from, endMs))), to: iso(toMs) };
}

export function exclusiveEnd({ to }: TimeRange): string {
  return iso(Date.parse(to) + SECOND_MS);
}

export function isEmpty({ from, to }: Pick<TimeRange, 'from' | 'to'>): boolean {
  return Date.parse(from) > Date.parse(to);
}
