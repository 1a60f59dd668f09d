import { createHmac, randomUUID } from 'node:crypto';
import { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import got from 'got';
import { stringify } from 'lossless-json';
import { isObject } from '../values.js';
import type { Change } from './collection.js';
import { withIdsOf } from './ids.js';
import type { ShopifySettings } from './options.js';
import type { Fields } from './record.js';
import { clientSecret } from './tokens.js';

export interface Subscription {
  id: string;
  /** As in a delivery's header: `orders/updated`. */
  topic: string;
  uri: string;
  includeFields: string[];
  filter: string | null;
  failuresInARow: number;
}

/** What Shopify sends: over HTTPS as it stands, and to Pub/Sub with the headers as attributes. */
export interface Webhook {
  headers: Record<string, string>;
  body: string;
}

export interface Delivery extends Webhook {
  topic: string;
  /** The answer to each attempt so far, or 0 where none came in time. */
  statuses: number[];
}

/** How long to wait before each copy of a delivery: `[]` loses it, `[0, 0]` repeats it and `[500]` makes it late. */
export type Fate = (delivery: Delivery) => number[];

const answerWithinMs = 5000;
const maxRetries = 8;
const failuresToDrop = 8;
/** Shopify does not say how close together identical bodies must be for it to drop the second. */
const debounceMs = 250;

function topicOf({ kind, action }: Change): string {
  return `${kind.toLowerCase()}s/${kind === 'Order' && action === 'update' ? 'updated' : action}`;
}

/** The topics, each with its body, that tell of a change to a customer's tags or spending. */
function customerFacts({ id, render, renderPrevious }: Change): [string, Fields][] {
  const [now, before] = [render(), renderPrevious()];
  const about = { customerId: `gid://shopify/Customer/${id}`, occurredAt: new Date().toISOString() };
  const onlyIn = (one: Fields, other: Fields): string[] =>
    (one.tags as string[]).filter((tag) => !(other.tags as string[]).includes(tag));
  const [added, removed] = [onlyIn(now, before), onlyIn(before, now)];
  const facts: [string, Fields][] = [];
  if (added.length > 0) facts.push(['customer.tags_added', { ...about, tags: added }]);
  if (removed.length > 0) facts.push(['customer.tags_removed', { ...about, tags: removed }]);
  if (now.total_spent !== before.total_spent || now.orders_count !== before.orders_count) {
    const amountSpent = { amount: now.total_spent, currencyCode: now.currency };
    facts.push(['customers/purchasing_summary', { ...about, numberOfOrders: now.orders_count, amountSpent }]);
  }
  return facts;
}

/** The parts of a body that some dotted paths name. */
function include(fields: Fields, paths: string[]): Fields {
  return Object.fromEntries(
    Object.entries(fields).flatMap(([key, value]) => {
      if (paths.includes(key)) return [[key, value]];
      const inner = paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1));
      return inner.length > 0 && isObject(value) ? [[key, include(value, inner)]] : [];
    }),
  );
}

/** Sends each change of the shop to its subscribers: signed, retried, and as unreliably as a test asks. */
export class Webhooks {
  subscriptions: Subscription[] = [];
  readonly deliveries: Delivery[] = [];
  secret = clientSecret;
  fate: Fate = () => [0];
  /** Shopify spreads its retries over four hours. */
  retryAfterMs = 1000;
  /** Stands in for the proxy behind a public address. The sandbox itself sends nothing beyond loopback. */
  forwardTo: string | undefined;
  /** Takes what is addressed to `pubsub://PROJECT:TOPIC`, and says whether that topic exists. */
  publish: (project: string, topic: string, webhook: Webhook) => boolean = () => false;

  readonly #settings: ShopifySettings;
  readonly #agent = new Agent({ keepAlive: true, maxSockets: 50 });
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #lastSentMs = new Map<string, number>();
  #stopped = false;
  #serial = 0;

  constructor(settings: ShopifySettings) {
    this.#settings = settings;
  }

  subscribe(topic: string, uri: string, rest: Partial<Subscription> = {}): Subscription {
    const id = `gid://shopify/WebhookSubscription/${++this.#serial}`;
    const subscription = { id, topic, uri, includeFields: [], filter: null, failuresInARow: 0, ...rest };
    this.subscriptions.push(subscription);
    return subscription;
  }

  unsubscribe(subscription: Subscription): void {
    this.subscriptions = this.subscriptions.filter((other) => other !== subscription);
  }

  /** A change is announced at once, even if reads do not show it yet. */
  announce(change: Change): void {
    const facts = change.kind === 'Customer' && change.action === 'update' ? customerFacts(change) : [];
    for (const [name, body] of facts) this.send(name, body);
    if (facts.length > 0 && !this.#settings.tagsFireCustomerUpdate) return;
    const topic = topicOf(change);
    if (this.subscriptions.some((subscription) => subscription.topic === topic))
      this.send(topic, change.action === 'delete' ? { id: change.id } : change.render());
  }

  /** Sends any body to a topic's subscribers, whether or not it is true. */
  send(topic: string, fields: Fields): void {
    for (const subscription of this.subscriptions.filter((other) => other.topic === topic)) {
      const { id, includeFields } = subscription;
      const webhook = this.sign(topic, includeFields.length > 0 ? include(fields, includeFields) : fields);
      const key = `${id} ${webhook.body}`;
      if (performance.now() - (this.#lastSentMs.get(key) ?? -Infinity) < debounceMs) continue;
      this.#lastSentMs.set(key, performance.now());
      const delivery = { ...webhook, topic, statuses: [] };
      this.deliveries.push(delivery);
      for (const delayMs of this.fate(delivery)) {
        const sending = this.#deliver(subscription, delivery, delayMs).finally(() => this.#underWay.delete(sending));
        this.#underWay.add(sending);
      }
    }
  }

  sign(topic: string, content: Fields | string): Webhook {
    const { webhookVersion } = this.#settings;
    const body = typeof content === 'string' ? content : withIdsOf(webhookVersion, stringify(content) ?? '');
    const headers = {
      'Content-Type': 'application/json',
      'X-Shopify-Topic': topic,
      'X-Shopify-Shop-Domain': `${this.#settings.shop}.myshopify.com`,
      'X-Shopify-API-Version': webhookVersion,
      'X-Shopify-Hmac-Sha256': createHmac('sha256', this.secret).update(body).digest('base64'),
      'X-Shopify-Webhook-Id': randomUUID(),
      'X-Shopify-Event-Id': randomUUID(),
      'X-Shopify-Triggered-At': new Date(Date.now() + this.#settings.clockOffsetMs).toISOString(),
    };
    return { headers, body };
  }

  /** Resolves once every delivery has been answered with success, or given up. */
  async settled(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
  }

  stop(): void {
    this.#stopped = true;
    this.#agent.destroy();
  }

  async #deliver(subscription: Subscription, delivery: Delivery, delayMs: number): Promise<void> {
    // A retry goes to the original address.
    const { uri } = subscription;
    for (let retries = 0; retries <= maxRetries; retries++) {
      await sleep(retries === 0 ? delayMs : this.retryAfterMs, undefined, { ref: false });
      if (this.#stopped) return;
      const status = await this.#attempt(uri, delivery);
      delivery.statuses.push(status);
      if (status >= 200 && status < 300) {
        subscription.failuresInARow = 0;
        return;
      }
      if (++subscription.failuresInARow >= failuresToDrop) this.unsubscribe(subscription);
    }
  }

  async #attempt(uri: string, { headers, body }: Webhook): Promise<number> {
    const [, project, topic] = /^pubsub:\/\/(.+):([^:]+)$/.exec(uri) ?? [];
    if (project && topic) {
      const attributes = Object.entries(headers).filter(([name]) => name !== 'X-Shopify-Hmac-Sha256');
      return this.publish(project, topic, { headers: Object.fromEntries(attributes), body }) ? 200 : 404;
    }
    const url = URL.parse(this.forwardTo ?? uri);
    if (url?.hostname !== '127.0.0.1') return 0;
    const options = { agent: { http: this.#agent }, timeout: { response: answerWithinMs }, retry: { limit: 0 } };
    return got.post(url, { ...options, headers, body, followRedirect: false, throwHttpErrors: false }).then(
      ({ statusCode }) => statusCode,
      () => 0,
    );
  }
}
