// Shopify's clock stamps every change. If it is set back, new changes are stamped behind the cursor.
import { floorToSecond, iso, SECOND_MS } from '../instants.js';

/** A window's end by Shopify's clock, and how far that clock was then ahead of the worker's. */
export interface ClockReading {
  windowEnd: string;
  skewMs: number;
  /** When it was read, by Temporal's clock. Workers' clocks may differ, so they cannot order readings. */
  atMs: number;
}

/** A smaller change may be no more than a slow reply, and the overlap covers it. */
const TOLERANCE_MS = 30 * SECOND_MS;

export function wentBack(before: ClockReading, after: ClockReading): boolean {
  return before.skewMs - after.skewMs > TOLERANCE_MS;
}

/** What the clock, as it goes now, would have shown at an earlier reading. No change since then is stamped earlier. */
export function asItGoesNow(before: ClockReading, now: ClockReading): string {
  const shownMs = Date.parse(before.windowEnd) - before.skewMs + now.skewMs - SECOND_MS;
  return iso(floorToSecond(Math.min(shownMs, Date.parse(now.windowEnd))));
}
