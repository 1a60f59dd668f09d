import { activityInfo, cancellationSignal } from '@temporalio/activity';
import { fullName } from '../../bigquery/client.js';
import { type Announced, kindOf, nextAnnouncement, waitAfter } from '../../core/alerts/pacing.js';
import { iso, MINUTE_MS, SECOND_MS } from '../../core/instants.js';
import type { Target } from '../../core/job.js';
import type { Caller } from '../../core/history/runs.js';
import { addressed } from '../../core/suggestions.js';
import { streamOf, taskQueueOf } from '../../config/streams.js';
import { postAlert } from '../../monitoring/alerts.js';
import { CursorHandle } from '../../temporal/cursor-handle.js';
import { linkTo } from '../../temporal/web-ui.js';
import type { Shop } from '../runtime/shop.js';

const HEADLINES = {
  failed: 'Sync failed',
  recovered: 'Sync recovered',
  'audit-failed': 'Daily audit failed',
  'live-failed': 'Live delivery failed',
};

type Alert = Target & { event: keyof typeof HEADLINES; message: string };

const CURSOR_WAIT_MS = 5 * SECOND_MS;

export function alert(shop: Shop, request: Alert): Promise<void> {
  return sendAlert(shop, request, activityInfo().workflowExecution, cancellationSignal());
}

function repetitionOf(announcement?: Announced): string | undefined {
  if (!announcement || announcement.alerts === 1) return undefined;
  const hours = waitAfter(announcement) / (60 * MINUTE_MS);
  return `First reported at ${announcement.firstAt}. If it lasts, the next reminder comes in ${hours} hours.`;
}

/** The cursor remembers what was said, for all workers. If it does not answer, an alert too many is the lesser harm. */
export async function sendAlert(
  { config, temporal }: Shop,
  { object, event, message }: Alert,
  run?: Caller,
  signal?: AbortSignal,
): Promise<void> {
  if (!config.alertWebhook) return;
  const stream = streamOf(config, object);
  const cursor = new CursorHandle(temporal, stream, taskQueueOf(config));
  const briefly = <Result>(work: () => Promise<Result>): Promise<Result | undefined> =>
    temporal.withDeadline(Date.now() + CURSOR_WAIT_MS, work).catch(() => undefined);
  const state = event === 'recovered' ? undefined : await briefly(() => cursor.read());
  // Only the hourly run's own failures end with its success.
  const failure = { kind: kindOf(event, message), after: event === 'failed' ? (state?.succeededAt ?? null) : null };
  const announcement = state && nextAnnouncement(state.announced ?? [], failure, iso(Date.now()));
  if (state && !announcement) return;
  const lines = [
    `${HEADLINES[event]}: ${object} of ${config.shopify.shop} into ${fullName(stream.table)}`,
    // Before the message, which may be cut short.
    run && linkTo(config, run),
    repetitionOf(announcement),
    addressed(message, config.folder),
  ];
  await postAlert(config.alertWebhook, lines.filter(Boolean).join('\n'), config, signal);
  if (announcement) await briefly(() => cursor.update('noteAlert', announcement));
}
