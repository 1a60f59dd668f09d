import type { Hint } from './notices.js';
import { iso } from '../instants.js';
import type { Batch, LiveFailure, LiveSummary, Seen } from './batch.js';
import type { Recent } from '../sync/fingerprints.js';

/** All the hints about one record, as one. */
export interface Waiting extends Hint {
  /** When the first of them came. */
  sinceMs: number;
  /** Set once Shopify has been asked, and has not yet shown what was announced. */
  looks?: number;
  dueMs?: number;
}

export interface LiveState extends Omit<LiveSummary, 'waiting' | 'waitingSince'> {
  waiting: Waiting[];
  /** What was delivered since the hourly run last asked. */
  recent: Recent;
  /** By type of failure. */
  alertedAtMs: Record<string, number>;
}

/** Together these keep the state within one payload of 2 MB. Past either, the hourly run does the work. */
export const MAX_WAITING = 12_000;
export const MAX_REMEMBERED = 10_000;

export function emptyLiveState(): LiveState {
  const summary = { lastWebhookAt: null, lastDeliveryAt: null, leftToSync: 0, lastFailure: null };
  return { ...summary, waiting: [], recent: {}, alertedAtMs: {} };
}

function merge(known: Waiting | undefined, hint: Waiting): Waiting {
  if (!known) return hint;
  const versions = [known.version, hint.version].filter((version) => version !== undefined);
  return {
    id: hint.id,
    sinceMs: Math.min(known.sinceMs, hint.sinceMs),
    ...(versions.length > 0 && { version: Math.max(...versions) }),
    ...((known.deleted ?? hint.deleted) && { deleted: true }),
  };
}

/** What is left of a hint after a look at Shopify, or `null` if all that it announced has been seen. */
function unseenPart({ id, version, deleted, sinceMs }: Waiting, seen: Seen): Waiting | null {
  if (seen.closed.includes(id)) return null;
  const behind = version !== undefined && (seen.recent[id]?.[1] ?? -1) < version;
  return behind || deleted ? { id, sinceMs, ...(behind && { version }), ...(deleted && { deleted }) } : null;
}

/** The hints of one stream, from their arrival until Shopify has shown what they announced. */
export class HintQueue {
  private readonly waiting: Map<string, Waiting>;
  /** Kept apart, since a hint that comes during a read may be of a later change, and needs a read of its own. */
  private reading: Waiting[] = [];
  private readonly rest: Omit<LiveState, 'waiting'>;

  constructor({ waiting, ...rest }: LiveState) {
    this.waiting = new Map();
    this.rest = rest;
    for (const hint of waiting) this.put(hint);
  }

  add(hints: Hint[], nowMs: number): void {
    this.rest.lastWebhookAt = iso(nowMs);
    for (const hint of hints) {
      if (this.waiting.has(hint.id) || this.size < MAX_WAITING) this.put({ ...hint, sinceMs: nowMs });
      else this.rest.leftToSync += 1;
    }
  }

  /** When the earliest hint came or is to be looked at again, or `Infinity` if none waits. */
  nextDueMs(): number {
    let dueMs = Infinity;
    for (const hint of this.waiting.values()) dueMs = Math.min(dueMs, hint.dueMs ?? hint.sinceMs);
    return dueMs;
  }

  due(nowMs: number): Waiting[] {
    return [...this.waiting.values()].filter(({ dueMs = 0 }) => dueMs <= nowMs);
  }

  /** Begins a read of the hints that are due, the longest waiting first. */
  take(nowMs: number, limit: number): Omit<Batch, 'job'> {
    this.reading = this.due(nowMs).slice(0, limit);
    for (const { id } of this.reading) this.waiting.delete(id);
    const changed = new Set(this.reading.filter(({ version }) => version !== undefined).map(({ id }) => id));
    const remembered = Object.entries(this.rest.recent);
    // Until the read has ended well, nobody can say which row of these records is the last in the table.
    this.rest.recent = Object.fromEntries(remembered.filter(([id]) => !changed.has(id)));
    return {
      changed: [...changed],
      deleted: this.reading.filter(({ deleted }) => deleted).map(({ id }) => id),
      delivered: Object.fromEntries(remembered.filter(([id]) => changed.has(id))),
    };
  }

  /** Ends a read, and gives the hints that it has met. The others get another look after each of the delays. */
  settle(seen: Seen, nowMs: number, lookAgainMs: number[]): Waiting[] {
    const met: Waiting[] = [];
    for (const hint of this.reading.splice(0)) {
      const unseen = unseenPart(hint, seen);
      const { looks = 0 } = hint;
      const delayMs = lookAgainMs[looks];
      if (!unseen) met.push(hint);
      else if (delayMs === undefined) this.rest.leftToSync += 1;
      else this.put({ ...unseen, looks: looks + 1, dueMs: nowMs + delayMs });
    }
    const remembered = Object.entries({ ...this.rest.recent, ...seen.recent }).filter(
      ([id]) => !seen.closed.includes(id),
    );
    this.rest.recent = Object.fromEntries(remembered.slice(-MAX_REMEMBERED));
    if (met.length > 0) this.rest.lastDeliveryAt = iso(nowMs);
    return met;
  }

  /** Ends a read that failed. If some records are to blame, the others are read again. */
  fail(failure: LiveFailure, culprits: string[]): void {
    const batch = this.reading.splice(0);
    const others = batch.filter(({ id }) => !culprits.includes(id));
    const again = others.length < batch.length ? others : [];
    for (const hint of again) this.put(hint);
    this.rest.leftToSync += batch.length - again.length;
    this.rest.lastFailure = failure;
  }

  /** Gives away what is remembered. The cursor keeps it from then on, and one keeper cannot disagree with itself. */
  handOver(): Recent {
    const { recent } = this.rest;
    this.rest.recent = {};
    return recent;
  }

  /** A fault that lasts fails a batch every second, and must not send as many alerts. */
  mayAlert(type: string, nowMs: number, everyMs: number): boolean {
    if (nowMs < (this.rest.alertedAtMs[type] ?? -Infinity) + everyMs) return false;
    this.rest.alertedAtMs[type] = nowMs;
    return true;
  }

  /** A read that is under way counts as not begun. */
  state(): LiveState {
    return { ...this.rest, waiting: [...this.reading, ...this.waiting.values()] };
  }

  summary(): LiveSummary {
    const { lastWebhookAt, lastDeliveryAt, leftToSync, lastFailure, waiting } = this.state();
    const sinceMs = waiting.reduce((oldest, hint) => Math.min(oldest, hint.sinceMs), Infinity);
    const waitingSince = waiting.length > 0 ? iso(sinceMs) : null;
    return { lastWebhookAt, lastDeliveryAt, waiting: waiting.length, waitingSince, leftToSync, lastFailure };
  }

  private get size(): number {
    return this.waiting.size + this.reading.length;
  }

  private put(hint: Waiting): void {
    this.waiting.set(hint.id, merge(this.waiting.get(hint.id), hint));
  }
}
