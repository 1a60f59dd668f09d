// Receives webhooks, over HTTPS or from Pub/Sub. The worker loads this folder only if a shop has SHOPIFY_WEBHOOK_URL.
import type { Logger } from '@temporalio/common';
import type { Shop } from '../activities/runtime/shop.js';
import type { LiveConfig } from '../config/live.js';
import { Intake } from './intake.js';

type Stop = () => Promise<void>;

interface WebhookSource {
  live: LiveConfig;
  google: Shop['config']['google'];
  intakes: Intake[];
}

async function open({ live, google, intakes }: WebhookSource, logger: Logger): Promise<Stop> {
  if ('address' in live) return (await import('./receiver.js')).serveWebhooks(live.address, intakes);
  const [{ PubSub }, { pullWebhooks }] = await Promise.all([import('./pubsub.js'), import('./puller.js')]);
  return pullWebhooks(new PubSub(live.pubsub, google), intakes, logger);
}

/** Takes the webhooks of some shops until `work` ends. Shops that name one port, or one subscription, share it. */
export async function withWebhooks<Result>(
  shops: Shop[],
  logger: Logger,
  work: () => Promise<Result>,
): Promise<Result> {
  const sources = new Map<string, WebhookSource>();
  for (const shop of shops) {
    const { live, google } = shop.config;
    if (!live) continue;
    const key = JSON.stringify('address' in live ? live.address : live.pubsub);
    const intakes = [...(sources.get(key)?.intakes ?? []), new Intake(shop, logger)];
    sources.set(key, { live, google, intakes });
  }
  const stops: Stop[] = [];
  try {
    for (const source of sources.values()) stops.push(await open(source, logger));
    return await work();
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
}
