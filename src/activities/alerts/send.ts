import { fullName } from '../../bigquery/client.js';
import { type AlertEvent, nextAlert, type SentAlert, waitAfter } from '../../core/alerts/pacing.js';
import type { RunId } from '../../core/history/runs.js';
import { iso, MINUTE_MS, SECOND_MS } from '../../core/instants.js';
import { type Message, render } from '../../core/message.js';
import { postAlert } from '../../monitoring/alerts.js';
import { linkTo } from '../../temporal/web-ui.js';
import type { Context } from '../runtime/context.js';

const HEADLINES: Record<AlertEvent, string> = {
  failed: 'Sync failed',
  recovered: 'Sync recovered',
  'audit-failed': 'Daily audit failed',
  'live-failed': 'Live delivery failed',
};

interface Alert {
  event: AlertEvent;
  code: string;
  message: Message;
  run?: RunId;
}

const CURSOR_WAIT_MS = 5 * SECOND_MS;

function repetitionOf(sent?: SentAlert): string | undefined {
  if (!sent || sent.count === 1) return undefined;
  const hours = waitAfter(sent) / (60 * MINUTE_MS);
  return `First reported at ${sent.firstAt}. If it lasts, the next reminder comes in ${hours} hours.`;
}

/** All workers share the log of alerts beside the cursor. If that does not answer, an alert too many is the lesser harm. */
export async function alert(context: Context, { event, code, message, run }: Alert): Promise<void> {
  const { config, temporal, cursor, object, table, call } = context;
  if (!config.alertWebhook) return;
  const briefly = <Result>(work: () => Promise<Result>): Promise<Result | undefined> =>
    temporal.withDeadline(Date.now() + CURSOR_WAIT_MS, work).catch(() => undefined);
  const state = event === 'recovered' ? undefined : await briefly(() => cursor.read());
  // Only the hourly run's own failures end with its success.
  const after = event === 'failed' ? (state?.succeededAt ?? null) : null;
  const sent = state && nextAlert(state, { event, code, after }, iso(Date.now()));
  if (state && !sent) return;
  const lines = [
    `${HEADLINES[event]}: ${object} of ${config.shopify.shop} into ${fullName(table)}`,
    // Before the message, which may be cut short.
    run && linkTo(config, run),
    repetitionOf(sent),
    render(message, { folder: config.folder, object }),
  ];
  await postAlert(config.alertWebhook, lines.filter(Boolean).join('\n'), config, call.signal);
  if (sent) await briefly(() => cursor.update('noteAlert', sent));
}
