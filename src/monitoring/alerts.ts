import { SyncError } from '../core/errors.js';
import { sendRequest, MEGABYTE, NoReply } from '../http/request.js';
import { SECOND_MS } from '../core/instants.js';
import type { Network } from '../core/network.js';

const MAX_LENGTH = 3000;

/** Slack reads `<!channel>` and `<https://...|link>` as commands, and a shopper could have typed either. */
function asSlackText(text: string): string {
  return text
    .slice(0, MAX_LENGTH)
    .toWellFormed()
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

function undelivered(cause: string | number): SyncError {
  return new SyncError('WebhookUnavailable', `The alert was not delivered (${cause}). Check SYNC_ALERT_WEBHOOK.`);
}

/** The address is a secret, so no error holds it. */
export async function postAlert(
  webhook: string,
  text: string,
  { proxy, deadlineMs = 10 * SECOND_MS }: Network,
  signal?: AbortSignal,
): Promise<void> {
  const json = { text: asSlackText(text), mrkdwn: false, unfurl_links: false, unfurl_media: false };
  const limits = { proxy, deadlineMs, maxBytes: MEGABYTE };
  const { status } = await sendRequest(new URL(webhook), { method: 'POST', json, signal }, limits).catch(
    (error: unknown) => {
      throw error instanceof NoReply ? undelivered(error.message) : error;
    },
  );
  // Google Apps Script, for one, takes a post and then answers with a redirect.
  if (status >= 400) throw undelivered(status);
}
