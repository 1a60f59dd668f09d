import type { LiveSummary } from '../core/live/batch.js';
import { indent, paint } from './output.js';

/** The lines that `status` adds where live delivery is on. */
export function describeLive(live: LiveSummary, withAge: (time: string | null) => string): string[] {
  const { lastWebhookAt, waiting, waitingSince, leftToSync, lastFailure } = live;
  const oldest = waiting > 0 ? `, the oldest since ${withAge(waitingSince)}` : '';
  const left = leftToSync > 0 ? `; ${leftToSync} so far were left to the hourly run` : '';
  const lines = [`  Last webhook  ${withAge(lastWebhookAt)}`, `  Webhooks waiting: ${waiting}${oldest}${left}`];
  if (!lastFailure) return lines;
  const { at, workflowId, message } = lastFailure;
  return [...lines, `  ${paint('red', 'Live failure')}  ${withAge(at)}, in ${workflowId}`, indent(message, 6)];
}
