// When a failure that has been announced is announced again: after 2, 4, 8 and 16 hours, and then once a day.
import { DAY_MS, MINUTE_MS } from '../instants.js';

/** A failure that an alert has been delivered for. */
export interface Announced {
  kind: string;
  /** The stream's last success at the time. A failure that comes back after another is news again. */
  after: string | null;
  firstAt: string;
  lastAt: string;
  alerts: number;
}

const FIRST_WAIT_MS = 120 * MINUTE_MS;
/** Runs fail at different points, and one that fails a little sooner must not put its alert off to the next. */
const SLACK_MS = 25 * MINUTE_MS;
const FORGOTTEN_AFTER_MS = 3 * DAY_MS;
const KEPT = 8;

/** What stays the same when a failure repeats: its first line without counts, times and ids, and the record to blame. */
export function kindOf(event: string, message: string): string {
  const [headline = ''] = message.split('\n', 1);
  const culprit = /shopify-bq skip (\w[\w-]*)/.exec(message)?.[1] ?? '';
  const words = headline.split(' ').filter((word) => !/\d/.test(word));
  return `${event} ${culprit} ${words.join(' ')}`.slice(0, 160).toWellFormed();
}

export function waitAfter({ alerts }: Announced): number {
  return Math.min(DAY_MS, FIRST_WAIT_MS * 2 ** (alerts - 1));
}

/** What to remember once this failure has been announced, or `undefined` if it is too soon to say it again. */
export function nextAnnouncement(
  announced: Announced[],
  { kind, after }: Pick<Announced, 'kind' | 'after'>,
  now: string,
): Announced | undefined {
  const last = announced.find((other) => other.kind === kind && other.after === after);
  const sinceMs = last ? Date.parse(now) - Date.parse(last.lastAt) : Infinity;
  if (!last || sinceMs > FORGOTTEN_AFTER_MS) return { kind, after, firstAt: now, lastAt: now, alerts: 1 };
  return sinceMs < waitAfter(last) - SLACK_MS ? undefined : { ...last, lastAt: now, alerts: last.alerts + 1 };
}

export function withAnnouncement(announced: Announced[], latest: Announced): Announced[] {
  return [...announced.filter(({ kind }) => kind !== latest.kind), latest].slice(-KEPT);
}
