import { SyncError } from '../core/errors.js';
import { sendRequest, MEGABYTE, NoReply, type Reply, ReplyTooLarge, type Request } from '../http/request.js';
import { MINUTE_MS } from '../core/instants.js';
import type { Network } from '../core/network.js';
import { OversizedReply } from './errors.js';

export type { Reply, Request };

const MAX_REPLY_BYTES = 32 * MEGABYTE;

export async function send(url: URL, request: Request, { proxy, deadlineMs = MINUTE_MS }: Network): Promise<Reply> {
  try {
    return await sendRequest(url, request, { proxy, deadlineMs, maxBytes: MAX_REPLY_BYTES });
  } catch (error) {
    if (!(error instanceof NoReply)) throw error;
    const remedy = "If it lasts, check the network and Shopify's status.";
    const message = `No whole reply came from Shopify at ${url.host} (${error.message}). ${remedy}`;
    const Fault = error instanceof ReplyTooLarge ? OversizedReply : SyncError;
    throw new Fault('ShopifyUnavailable', message);
  }
}

export function headerOf({ headers }: Reply, name: string): string | undefined {
  return headers[name]?.toString();
}
