import type { Logger } from '@temporalio/common';
import type { Shop } from '../activities/runtime/shop.js';
import { streamOf } from '../config/streams.js';
import type { ChangeNotice, Topic } from '../core/live/notices.js';
import { topicsOf } from '../objects/live/topics.js';
import { noticeOf, type Webhook } from '../shopify/webhook.js';
import { LiveHandle } from '../temporal/live-handle.js';
import { Batcher } from './batcher.js';

export type Outcome = 'taken' | 'ignored' | 'malformed' | 'refused' | 'failed';

/** Temporal Cloud bills each signal. This holds a worker to ten a second for each object, however many notices come. */
const SIGNALS = { maxItems: 1000, pauseMs: 100 };
const OUTCOMES: Outcome[] = ['taken', 'ignored', 'malformed', 'refused', 'failed'];

/** Turns one shop's webhooks, from HTTPS or Pub/Sub, into change notices, and signals its live workflows. */
export class Intake {
  /** The shop's myshopify.com domain, and the secrets that may sign its webhooks. */
  readonly shop: string;
  readonly secrets: string[];
  private readonly streams: { topics: Topic[]; signals: Batcher<ChangeNotice> }[];
  private readonly metrics: Shop['metrics'];

  constructor(
    { config, temporal, metrics }: Pick<Shop, 'config' | 'temporal' | 'metrics'>,
    private readonly logger: Logger,
  ) {
    this.shop = config.shopify.shop;
    this.secrets = config.live && 'secrets' in config.live ? config.live.secrets : [];
    this.metrics = metrics;
    this.streams = config.objects.map((object) => {
      const handle = new LiveHandle(temporal, config, streamOf(config, object));
      const send = (notices: ChangeNotice[]): Promise<void> =>
        handle.send(notices).catch((error: unknown) => {
          logger.warn('Temporal did not store some webhooks, which will be delivered again', { object, error });
          throw error;
        });
      return { topics: topicsOf(object), signals: new Batcher(send, SIGNALS) };
    });
    // Prometheus sees no increase in a counter that first appears above zero.
    for (const outcome of OUTCOMES) metrics.webhooks.add(0, { outcome });
  }

  /** Gives `taken` only once Temporal has the notice. */
  async take(webhook: Webhook): Promise<Outcome> {
    const outcome = await this.pass(webhook);
    this.metrics.webhooks.add(1, { outcome });
    return outcome;
  }

  /** Counts a webhook that names this shop and lacks its signature. */
  refuse(): void {
    this.metrics.webhooks.add(1, { outcome: 'refused' });
  }

  private async pass(webhook: Webhook): Promise<Outcome> {
    const topic = this.streams.flatMap(({ topics }) => topics).find(({ name }) => name === webhook.topic);
    if (!topic) return 'ignored';
    const notice = noticeOf(webhook, topic);
    if (!notice) {
      this.logger.warn(`A webhook of ${topic.name} has no id at ${topic.idPath}, so it is left to the hourly run`);
      return 'malformed';
    }
    const sent = this.streams.filter(({ topics }) => topics.includes(topic)).map(({ signals }) => signals.add(notice));
    return Promise.all(sent).then(
      () => 'taken',
      () => 'failed',
    );
  }
}
