// For some minutes BigQuery keeps an arbitrary one of the rows that share an `insertId`, and reports success.
// So a record's bare id serves only where no other version of it can have gone out lately.
import { MINUTE_MS } from '../instants.js';

const DEDUPE_WINDOW_MS = 15 * MINUTE_MS;

/** The records of one page that may have gone out lately. */
export interface SentLately {
  /** Those that this run has met before. */
  sentIds: string[];
  /** Those created by this time, which an earlier run may have sent. */
  createdBy: string | null;
}

/** The last of the window ends, and of the closing times, of all syncs that may have written. */
export interface LastWrite {
  windowEnd: string;
  closedAt: string;
}

/** Any record that was created by this time may have been sent within the dedupe window. */
export function sentUntil(lastWrite: LastWrite | null, now: string): string | null {
  return lastWrite && Date.parse(now) - Date.parse(lastWrite.closedAt) < DEDUPE_WINDOW_MS ? lastWrite.windowEnd : null;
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
