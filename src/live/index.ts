// The two ways in for webhooks. The worker loads this folder only if a shop has SHOPIFY_WEBHOOK_URL.
import type { Logger } from '@temporalio/common';
import type { Shop } from '../activities/runtime/shop.js';
import type { LiveConfig } from '../config/live.js';
import { Intake } from './intake.js';

type Stop = () => Promise<void>;

interface WayIn {
  live: LiveConfig;
  google: Shop['config']['google'];
  intakes: Intake[];
}

async function open({ live, google, intakes }: WayIn, logger: Logger): Promise<Stop> {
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
  const waysIn = new Map<string, WayIn>();
  for (const shop of shops) {
    const { live, google } = shop.config;
    if (!live) continue;
    const key = JSON.stringify('address' in live ? live.address : live.pubsub);
    const intakes = [...(waysIn.get(key)?.intakes ?? []), new Intake(shop, logger)];
    waysIn.set(key, { live, google, intakes });
  }
  const stops: Stop[] = [];
  try {
    for (const wayIn of waysIn.values()) stops.push(await open(wayIn, logger));
    return await work();
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
}
