import { iso, SECOND_MS } from '../instants.js';

/** By id, a hash of the row that was delivered last, and its `updated_at` in epoch seconds. */
export type Fingerprints = Record<string, [fingerprint: string, updatedAtSeconds: number]>;

const BYTES_BESIDE_ID = 30;

/**
 * Keeps what a window that begins at `from` will read again, the newest first, in at most `maxBytes` of JSON.
 * `dropped` is the latest time among the records that did not fit.
 */
export function pruneFingerprints(
  all: Fingerprints,
  from: string,
  maxBytes: number,
): { fingerprints: Fingerprints; dropped: string | null } {
  const fromSeconds = Date.parse(from) / SECOND_MS;
  const inside = Object.entries(all).filter(([, [, seconds]]) => seconds >= fromSeconds);
  inside.sort(([, first], [, second]) => second[1] - first[1]);
  let bytes = 0;
  const kept = inside.filter(([id]) => (bytes += id.length + BYTES_BESIDE_ID) <= maxBytes);
  const seconds = inside[kept.length]?.[1][1];
  return { fingerprints: Object.fromEntries(kept), dropped: seconds === undefined ? null : iso(seconds * SECOND_MS) };
}

export function fingerprintsOf(all: Fingerprints, ids: string[]): Record<string, string> {
  return Object.fromEntries(ids.flatMap((id) => (all[id] ? [[id, all[id][0]]] : [])));
}

/**
 * Joins what the cursor and the live workflow know. Of two versions of one second, neither knows which went out last,
 * so then no row counts as delivered.
 */
export function joinFingerprints(own: Fingerprints, other: Fingerprints): Fingerprints {
  const joined = { ...own };
  for (const [id, [fingerprint, seconds]] of Object.entries(other)) {
    const [ownFingerprint, ownSeconds = -Infinity] = own[id] ?? [];
    if (seconds > ownSeconds) joined[id] = [fingerprint, seconds];
    else if (seconds === ownSeconds && fingerprint !== ownFingerprint) joined[id] = ['', seconds];
  }
  return joined;
}
