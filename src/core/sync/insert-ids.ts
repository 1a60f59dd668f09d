// For some minutes BigQuery keeps an arbitrary one of the rows that share an `insertId`, and reports success.
// So a record's bare id serves only where no other version of it can have gone out lately.
import { later, MINUTE_MS } from '../instants.js';

const DEDUPE_WINDOW_MS = 15 * MINUTE_MS;

/** The records of one page that may have gone out lately. */
export interface SentLately {
  /** Those that this run has met before. */
  sentIds: string[];
  /** Those created by this time, which another run may have sent. */
  createdBy: string | null;
}

/** The latest window end among the other runs that are writing, or that wrote within the dedupe window. */
export function sentUntil(
  openWindowEnds: string[],
  lastWrite: { windowEnd: string; closedAt: string } | null,
  now: string,
): string | null {
  const wroteLately = lastWrite && Date.parse(now) - Date.parse(lastWrite.closedAt) < DEDUPE_WINDOW_MS;
  return openWindowEnds.reduce<string | null>(later, wroteLately ? lastWrite.windowEnd : null);
}

/**
 * Tells for each page of a run which of its records may have gone out lately. A change that shows up late can bring
 * a record twice. A run that has continued as new no longer knows what it met, so it gets `undefined`: any may have.
 */
export function trackSent(createdBy: string | null, continued: boolean): (ids: string[]) => SentLately | undefined {
  const met = new Set<string>();
  return (ids) => {
    if (continued) return undefined;
    const sentIds = ids.filter((id) => met.has(id));
    for (const id of ids) met.add(id);
    return { sentIds, createdBy };
  };
}

/**
 * The bare id where that is safe, and otherwise `id:fingerprint`. The fingerprint must cover `synced_at`,
 * so that a retried request keeps its ids, and an edit that is reverted within a second gets a new one.
 */
export function insertIdOf(
  { id, createdAt, updatedAt = createdAt }: { id: string; createdAt: string; updatedAt?: string },
  sent: SentLately | undefined,
  fingerprint: () => string,
): string {
  // A record that claims to be created after its last change would pass for new in every run.
  const createdMs = Date.parse(createdAt) > Date.parse(updatedAt) ? 0 : Date.parse(createdAt);
  const isNew = sent && (sent.createdBy === null || createdMs > Date.parse(sent.createdBy));
  return isNew && !sent.sentIds.includes(id) ? id : `${id}:${fingerprint()}`;
}
