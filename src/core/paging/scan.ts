import type { Pace } from '../sync/sent-pages.js';
import type { Job } from '../job.js';
import type { Count } from '../reader.js';
import { newSlice, type Slice, sliceSize } from './slices.js';
import type { Span } from '../spans.js';
import { aimed } from '../suggestions.js';
import type { Tuning } from '../tuning.js';
import type { TimeRange } from '../time-range.js';

/** The state of reading one range, which is carried across continue-as-new. */
export interface Reading {
  range: TimeRange;
  /** The slices that are not yet wholly handled, the oldest first. */
  slices: Slice[];
  lanes: number;
  /** In place of the size that the total calls for. */
  sliceSize?: number;
  /** By Temporal's clock, when the range's last second will be over. */
  endPassesAtMs?: number;
  total: number | null;
  read: number;
  /** What the next page is expected to weigh. */
  pageBytes: number;
  warnings: string[];
}

/** A running workflow's progress, which commands read from its memo. */
export interface Progress {
  read: number;
  total: number | null;
  /** Everything before this time is done. */
  doneBefore: string | null;
}

/** A count that was made along with the check of both ends. */
export interface Counted {
  hint: Count;
  endPassesAtMs: number;
}

/** `spans` are the parts of the range to read, and `hints` their counts, as far as there are any. */
export function newReading(
  range: TimeRange,
  spans: Span[],
  hints: (Count | undefined)[],
  tuning: Tuning,
): Omit<Reading, 'warnings'> {
  const known = hints.filter((hint) => hint !== undefined);
  return {
    range,
    slices: spans.map(({ from, to }, index) => newSlice(Date.parse(from), Date.parse(to), hints[index]?.count ?? 0)),
    lanes: Math.min(tuning.maxLanes, known[0]?.lanes ?? 1),
    total: known.length > 0 ? known.reduce((sum, { count }) => sum + count, 0) : null,
    read: 0,
    pageBytes: tuning.typicalPageBytes,
  };
}

export function paceOf({ lanes, total, sliceSize: given }: Reading, tuning: Tuning): Pace {
  return { lanes, sliceSize: given ?? sliceSize(total ?? 0, lanes, tuning) };
}

export function addWarnings(reading: Reading, warnings: string[]): void {
  reading.warnings = [...new Set([...reading.warnings, ...warnings])];
}

/** The warnings as they are reported, with commands that are fit to paste. */
export function warningsOf({ job, reading }: { job: Job; reading: Reading }): string[] {
  return reading.warnings.map((warning) => aimed(warning, job));
}

export function progressOf({ read, total, slices }: Reading): Progress {
  return { read, total, doneBefore: slices[0]?.from ?? null };
}
