// Shopify's clock stamps every change. If it is set back, new changes are stamped behind the cursor.
import { floorToSecond, iso, SECOND_MS } from '../instants.js';

/** A time by a worker's clock, and how far Shopify's was then ahead of it, if that is known. */
export interface ClockReading {
  workerTimeMs: number;
  skewMs: number | null;
}

/** A smaller change may be no more than a slow reply, and the overlap covers it. */
const TOLERANCE_MS = 30 * SECOND_MS;

export function wentBack(before: ClockReading, skewMs: number): boolean {
  return before.skewMs !== null && before.skewMs - skewMs > TOLERANCE_MS;
}

/** What the clock, with its present skew, would have shown at an earlier reading. No later change is stamped before that. */
export function asItGoesNow(before: ClockReading, skewMs: number): string {
  return iso(floorToSecond(before.workerTimeMs + skewMs - SECOND_MS));
}
