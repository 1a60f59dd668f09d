import { iso, SECOND_MS } from '../instants.js';

/** For each id delivered inside the overlap: its row's fingerprint, and its `updated_at` in epoch seconds. */
export type Recent = Record<string, [fingerprint: string, updatedAtSeconds: number]>;

/** About 20,000 records beside a full list of sent pages. It leaves room for the rest of the cursor's state in a payload of 2 MB. */
const MAX_BYTES = 1_400_000;
const BYTES_BESIDE_ID = 30;

/**
 * Keeps what the next window will read again, the newest first, in the space that `takenBytes` leaves.
 * `forgotten` is the latest time among the records that did not fit.
 */
export function pruneRecent(all: Recent, from: string, takenBytes = 0): { recent: Recent; forgotten: string | null } {
  const fromSeconds = Date.parse(from) / SECOND_MS;
  const inside = Object.entries(all).filter(([, [, seconds]]) => seconds >= fromSeconds);
  inside.sort(([, first], [, second]) => second[1] - first[1]);
  let bytes = takenBytes;
  const kept = inside.filter(([id]) => (bytes += id.length + BYTES_BESIDE_ID) <= MAX_BYTES);
  const seconds = inside[kept.length]?.[1][1];
  return { recent: Object.fromEntries(kept), forgotten: seconds === undefined ? null : iso(seconds * SECOND_MS) };
}

export function fingerprintsOf(recent: Recent, ids: string[]): Record<string, string> {
  return Object.fromEntries(ids.flatMap((id) => (recent[id] ? [[id, recent[id][0]]] : [])));
}

/**
 * Joins what the cursor and the live workflow know. Of two versions of one second, neither knows which went out last,
 * so then no row counts as delivered.
 */
export function joinRecent(own: Recent, other: Recent): Recent {
  const joined = { ...own };
  for (const [id, [fingerprint, seconds]] of Object.entries(other)) {
    const [ownFingerprint, ownSeconds = -Infinity] = own[id] ?? [];
    if (seconds > ownSeconds) joined[id] = [fingerprint, seconds];
    else if (seconds === ownSeconds && fingerprint !== ownFingerprint) joined[id] = ['', seconds];
  }
  return joined;
}
