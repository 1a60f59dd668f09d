import { z } from 'zod';
import { GoogleCredentials, type GoogleOptions, sendToGoogle } from '../bigquery/credentials.js';
import type { PubSubOptions } from '../config/live.js';
import { NoReply } from '../http/request.js';
import { tryParse } from '../core/json.js';
import { isLoopback } from '../core/network.js';
import { type Webhook, webhookOf } from '../shopify/webhook.js';

const MESSAGE = z.object({ data: z.string().default(''), attributes: z.record(z.string(), z.string()).default({}) });
const PULLED = z.object({ receivedMessages: z.array(z.object({ ackId: z.string(), message: MESSAGE })).default([]) });
const MAX_MESSAGES = 1000;
const REMEDIES: Record<number, string> = {
  401: "Check Google's credentials.",
  403: 'Give the credentials roles/pubsub.subscriber and roles/pubsub.viewer on the subscription.',
  404: 'Check SHOPIFY_WEBHOOK_SUBSCRIPTION. By default Google deletes a subscription that is idle for 31 days.',
};

/**
 * One pull subscription, over Pub/Sub's REST API with Google's credentials library. The three calls that are needed
 * take the same proxy, deadline and cap as every other, which the gRPC of `@google-cloud/pubsub` would not.
 */
export class PubSub {
  private readonly credentials?: GoogleCredentials;

  constructor(
    private readonly options: PubSubOptions,
    private readonly google: GoogleOptions,
  ) {
    const [, project = ''] = options.subscription.split('/');
    if (!isLoopback(options.origin))
      this.credentials = new GoogleCredentials(project, google, ['https://www.googleapis.com/auth/pubsub']);
  }

  /** Waits a while for messages. Each comes again until it is acknowledged. */
  async pull(signal: AbortSignal): Promise<{ ackId: string; webhook: Webhook }[]> {
    const { receivedMessages } = await this.call(':pull', PULLED, { maxMessages: MAX_MESSAGES }, signal);
    return receivedMessages.map(({ ackId, message: { attributes, data } }) => ({
      ackId,
      webhook: webhookOf(attributes, Buffer.from(data, 'base64')),
    }));
  }

  async acknowledge(ackIds: string[], signal: AbortSignal): Promise<void> {
    if (ackIds.length > 0) await this.call(':acknowledge', z.object({}), { ackIds }, signal);
  }

  /** The topic that feeds the subscription, as Shopify addresses it: `pubsub://PROJECT:TOPIC`. */
  async topic(): Promise<string> {
    const { topic } = await this.call('', z.object({ topic: z.string() }));
    return topic.replace(/^projects\/(.+)\/topics\//, 'pubsub://$1:');
  }

  private async call<Shape>(
    verb: string,
    shape: z.ZodType<Shape>,
    json?: object,
    signal?: AbortSignal,
  ): Promise<Shape> {
    const { origin, subscription } = this.options;
    const url = new URL(`${origin}/v1/${subscription}${verb}`);
    const request = { method: json ? 'POST' : 'GET', json, signal } as const;
    const { status, body } = await sendToGoogle(url, request, this.google, this.credentials).catch((error: unknown) => {
      throw error instanceof NoReply ? new Error(`No whole reply came from Pub/Sub (${error.message}).`) : error;
    });
    // A pull that times out with no message can end like this.
    if (status === 504 && verb === ':pull') return shape.parse({});
    const reply = shape.safeParse(tryParse(body.toString()));
    if (status === 200 && reply.success) return reply.data;
    const remedy = REMEDIES[status] ?? "If it lasts, check Google Cloud's status.";
    throw new Error(`Pub/Sub gave no usable answer for ${subscription} (HTTP ${status}). ${remedy}`);
  }
}
