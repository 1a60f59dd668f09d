// The one rule that paces all alerts. A failure with the same code is announced again after 2, 4, 8 and 16 hours,
// and then once a day.
import { DAY_MS, MINUTE_MS } from '../instants.js';

export type AlertEvent = 'failed' | 'recovered' | 'audit-failed' | 'live-failed';

/** A failure that an alert has been delivered for. */
export interface SentAlert {
  event: AlertEvent;
  /** The failure's type, as the runbook lists it. */
  code: string;
  /** The last success at the time. A failure that comes back after another success is news again. */
  after: string | null;
  firstAt: string;
  lastAt: string;
  count: number;
}

export interface AlertLog {
  alerts: SentAlert[];
}

type Failure = Pick<SentAlert, 'event' | 'code' | 'after'>;

const FIRST_WAIT_MS = 120 * MINUTE_MS;
/** Runs fail at different points, and one that fails a little sooner must not put its alert off to the next. */
const SLACK_MS = 25 * MINUTE_MS;
const FORGOTTEN_AFTER_MS = 3 * DAY_MS;
const KEPT = 8;

function isSameKind(first: Failure, second: Failure): boolean {
  return first.event === second.event && first.code === second.code;
}

export function waitAfter({ count }: SentAlert): number {
  return Math.min(DAY_MS, FIRST_WAIT_MS * 2 ** (count - 1));
}

/** What to log once this failure has been announced, or `undefined` if it is too soon to announce it again. */
export function nextAlert({ alerts }: AlertLog, failure: Failure, now: string): SentAlert | undefined {
  const last = alerts.find((other) => isSameKind(other, failure) && other.after === failure.after);
  const sinceMs = last ? Date.parse(now) - Date.parse(last.lastAt) : Infinity;
  if (!last || sinceMs > FORGOTTEN_AFTER_MS) return { ...failure, firstAt: now, lastAt: now, count: 1 };
  return sinceMs < waitAfter(last) - SLACK_MS ? undefined : { ...last, lastAt: now, count: last.count + 1 };
}

export function noteAlert(log: AlertLog, sent: SentAlert): void {
  log.alerts = [...log.alerts.filter((other) => !isSameKind(other, sent)), sent].slice(-KEPT);
}
