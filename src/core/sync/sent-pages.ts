// What failed runs have delivered since the cursor last moved, so that the next run need not send it again.
// Forgetting all of it is always safe: the next run then reads its whole window.
import type { Span } from '../spans.js';

/** A page that BigQuery acknowledged. No version of these records up to `to` needs sending. */
export interface SentPage extends Span {
  /** See `packIds`. */
  ids: string;
}

/** Fewer and smaller slices, which an interrupted run is more likely to finish. */
export interface Pace {
  lanes: number;
  sliceSize: number;
}

export interface Headway {
  /** Stretches in which every record is acknowledged, skipped or owed. */
  done: Span[];
  /** The acknowledged pages of other stretches. Pages come in no promised order, so only ids can tell what they held. */
  sent: SentPage[];
  /** Records that were at fault. A run leaves them out of its pages, and tries them last, by id. */
  owed: string[];
  /** The highest `updated_at` among all that was acknowledged. */
  highest: string | null;
  pace?: Pace;
}

export const NO_HEADWAY: Headway = { done: [], sent: [], owed: [], highest: null };

/** Past this many bytes of ids rows repeat, and none is lost. */
const MAX_SENT_BYTES = 400_000;

/** Sorted ids as the steps from each to the next, in hexadecimal. A delivered record's id always fits INT64. */
export function packIds(ids: string[]): string {
  const sorted = ids.map(BigInt).sort((first, second) => (first < second ? -1 : 1));
  return sorted.map((id, index) => (id - (sorted[index - 1] ?? 0n)).toString(16)).join(' ');
}

export function unpackIds(packed: string): string[] {
  let id = 0n;
  return packed === '' ? [] : packed.split(' ').map((step) => String((id += BigInt(`0x${step}`))));
}

/** As many pages as may be stored, from the front. */
export function boundSent(pages: SentPage[]): SentPage[] {
  let bytes = 0;
  return pages.filter((page) => (bytes += JSON.stringify(page).length) <= MAX_SENT_BYTES);
}

/** By id, the time up to which a record's versions are delivered. */
export function indexSent(pages: SentPage[]): Map<string, string> {
  const latestLast = pages.toSorted((first, second) => Date.parse(first.to) - Date.parse(second.to));
  return new Map(latestLast.flatMap(({ to, ids }) => unpackIds(ids).map((id) => [id, to] as const)));
}

/** The pace after a run that left most of what it read in unfinished slices. No slice need be under a page. */
export function slower({ lanes, sliceSize }: Pace, largestPage: number): Pace {
  return { lanes: Math.ceil(lanes / 4), sliceSize: Math.ceil(Math.max(sliceSize / 4, 0.8 * largestPage)) };
}
