import { log } from '@temporalio/activity';
import { routeOf } from '../../config/live.js';
import { streamOf } from '../../config/streams.js';
import { idsOf } from '../../core/sync/pending.js';
import { lackingVersionColumns, needsVersionColumns } from '../../core/deletions/events.js';
import { partsOf } from '../../core/errors.js';
import type { Job } from '../../core/job.js';
import { command, type Message } from '../../core/message.js';
import type { Fingerprints } from '../../core/sync/fingerprints.js';
import { LiveHandle } from '../../temporal/live-handle.js';
import { check } from '../check.js';
import { callOf, cursorOf, type Shop } from '../runtime/shop.js';

/** Gives the ids that are skipped, and checks the table and the app unless the job has been checked already. */
export async function checkLive(shop: Shop, job: Job): Promise<{ job: Job; skipped: string[] }> {
  const cursor = cursorOf(shop, job.object);
  const state = await cursor.read();
  const skipped = idsOf(state.skipped);
  // Read each time, since this job outlives workers and their settings.
  const { filter } = streamOf(shop.config, job.object);
  if (job.columns.length > 0) return { job: { ...job, filter }, skipped };
  const { scopes, columns, tableEmpty } = await check(shop, job);
  if (lackingVersionColumns(columns).length > 0) throw needsVersionColumns(job.object, columns);
  // Or the first hourly run would find rows and no cursor, and take that for a cursor that was lost.
  if (tableEmpty && !state.sawEmptyTable) await cursor.update('noteEmptyTable', undefined);
  return { job: { ...job, scopes, columns, filter }, skipped };
}

async function restoreSubscriptions(shop: Shop, job: Job, live: LiveHandle, url: string): Promise<Message[]> {
  if (lackingVersionColumns(job.columns).length > 0) return [needsVersionColumns(job.object, job.columns).parts];
  // Only what `schedule` set up is kept up, so that neither a removal nor a move is undone from here.
  if ((await live.subscribedUrl()) !== url)
    return [['Webhooks are not set up for the SHOPIFY_WEBHOOK_URL of this worker. Run ', command('schedule'), '.']];
  const { Subscriptions } = await import('../../shopify/subscriptions.js');
  const subscriptions = new Subscriptions(shop.shopify.graphql);
  const changes = await subscriptions.plan(routeOf(url, [job.object]), [], callOf(job));
  if (changes.length === 0) return [];
  await subscriptions.apply(changes, callOf(job));
  const topics = changes.map(({ topic }) => topic.name).join(', ');
  const cause = `Shopify drops one after eight failed deliveries: check that ${url} reaches the worker.`;
  return [`The subscriptions to ${topics} were missing or altered, and are back. ${cause}`];
}

/** The hourly run is complete without live delivery, so no fault in that may stop it. */
export async function tendLive(shop: Shop, job: Job): Promise<{ fingerprints: Fingerprints; warnings: Message[] }> {
  const { config, temporal } = shop;
  if (!config.live) return { fingerprints: {}, warnings: [] };
  const live = new LiveHandle(temporal, config, streamOf(config, job.object));
  const warnings = await restoreSubscriptions(shop, job, live, config.live.url).catch((error: unknown) => [
    ['The webhook subscriptions could not be checked or put back. ', partsOf(error)],
  ]);
  const fingerprints = await live.takeFingerprints().catch((error: unknown) => {
    log.warn('The live workflow did not say what it has delivered, so those rows will repeat', { error });
    return {};
  });
  return { fingerprints, warnings };
}
