import { iso, SECOND_MS } from '../instants.js';
import { MAX_PAGE_SIZE } from '../reader.js';
import { secondsIn } from '../spans.js';
import type { Tuning } from '../tuning.js';

/** A part of a window that is paged on its own. Both ends are included, to the second. */
export interface Slice {
  from: string;
  to: string;
  /** From Shopify's count, which only steers the slicing: a slice that looks empty is still read. */
  expected: number;
  token: string | null;
  limit: number;
  /** Counts the restarts after a refused page token. */
  pass: number;
}

export function newSlice(fromMs: number, toMs: number, expected: number): Slice {
  return { from: iso(fromMs), to: iso(toMs), expected, token: null, limit: MAX_PAGE_SIZE, pass: 0 };
}

/** Into how many parts to cut a slice. One that has been started stays whole, since its pages may come in any order. */
export function partsFor(slice: Slice, size: number, lanes: number, tolerance = 1): number {
  const { expected, token, pass, from, to } = slice;
  if (token !== null || pass > 0 || expected <= tolerance * size) return 1;
  return Math.min(Math.ceil(expected / size), Math.max(2, lanes), secondsIn({ from, to }));
}

/** Parts of about equal length, with no gap and no overlap. They expect nothing until they have been counted. */
export function cut({ from, to }: Slice, parts: number): Slice[] {
  const startMs = (part: number): number =>
    Date.parse(from) + Math.floor((part * secondsIn({ from, to })) / parts) * SECOND_MS;
  return Array.from({ length: parts }, (_, part) => newSlice(startMs(part), startMs(part + 1) - SECOND_MS, 0));
}

/** Shares out what a slice expected. A part with no count of its own gets an even share of what is left. */
export function shareOut(expected: number, parts: Slice[], counts: (number | undefined)[]): Slice[] {
  let left = expected;
  return parts.map((part, index) => {
    const share = Math.min(left, counts[index] ?? left / (parts.length - index));
    left -= share;
    return { ...part, expected: share };
  });
}

/** Joins neighbours that fit one slice, since each slice costs a call even if it is empty. */
export function joinSmall(parts: Slice[], size: number): Slice[] {
  const joined: Slice[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last && last.expected + part.expected <= size)
      Object.assign(last, { to: part.to, expected: last.expected + part.expected });
    else joined.push({ ...part });
  }
  return joined;
}

/**
 * Moves the borders between neighbours a little, so that each slice ends on a nearly full page. That is a guess at where
 * records lie, so it leaves alone a slice of over `size`, which may hold a sale, and one too small to guess about.
 */
export function fillPages(parts: Slice[], size: number, margin: number): Slice[] {
  const filled = parts.map((part) => ({ ...part }));
  for (const [index, first] of filled.entries()) {
    const second = filled[index + 1];
    if (!second || [first, second].some(({ expected }) => expected > size || expected < 2 * MAX_PAGE_SIZE)) continue;
    const gain = Math.round((first.expected + margin) / MAX_PAGE_SIZE) * MAX_PAGE_SIZE - margin - first.expected;
    const giver = gain > 0 ? second : first;
    const borderMs = Date.parse(second.from) + Math.trunc((gain / giver.expected) * secondsIn(giver)) * SECOND_MS;
    Object.assign(first, { to: iso(borderMs - SECOND_MS), expected: first.expected + gain });
    Object.assign(second, { from: iso(borderMs), expected: second.expected - gain });
  }
  return filled;
}

/** Each part costs a count and half a page, so slices are as large as keeps every lane busy. */
export function sliceSize(total: number, lanes: number, { minSliceSize, maxSliceSize }: Tuning): number {
  return Math.min(maxSliceSize, Math.max(minSliceSize, Math.ceil(total / lanes)));
}
