import { activityInfo, log } from '@temporalio/activity';
import { routeOf } from '../../config/live.js';
import { streamOf } from '../../config/streams.js';
import { idsOf } from '../../core/cursor/state.js';
import { lackingVersionColumns, needsVersionColumns } from '../../core/deletions/events.js';
import { messageOf } from '../../core/errors.js';
import type { Job } from '../../core/job.js';
import type { Recent } from '../../core/sync/fingerprints.js';
import { CursorHandle } from '../../temporal/cursor-handle.js';
import { LiveHandle } from '../../temporal/live-handle.js';
import { check } from '../check.js';
import { callOf, type Shop } from '../runtime/shop.js';

/** Gives the ids that are skipped, and checks the table and the app unless the job has been checked already. */
export async function checkLive(shop: Shop, job: Job): Promise<{ job: Job; skipped: string[] }> {
  const cursor = new CursorHandle(shop.temporal, streamOf(shop.config, job.object), activityInfo().taskQueue);
  const state = await cursor.read();
  const skipped = idsOf(state.skipped);
  // Read each time, since this job outlives workers and their settings.
  const { filter } = streamOf(shop.config, job.object);
  if (job.columns.length > 0) return { job: { ...job, filter }, skipped };
  const { scopes, columns, tuning, tableEmpty } = await check(shop, job);
  if (lackingVersionColumns(columns).length > 0) throw needsVersionColumns(job.object, columns);
  // Or the first hourly run would find rows and no cursor, and take that for a cursor that was lost.
  if (tableEmpty && !state.sawEmptyTable) await cursor.update('noteEmptyTable', undefined);
  return { job: { ...job, scopes, columns, tuning, filter }, skipped };
}

async function restoreSubscriptions(shop: Shop, job: Job, live: LiveHandle, url: string): Promise<string[]> {
  if (lackingVersionColumns(job.columns).length > 0) return [needsVersionColumns(job.object, job.columns).message];
  // Only what `schedule` set up is kept up, so that neither a removal nor a move is undone from here.
  if ((await live.subscribedUrl()) !== url)
    return ['Webhooks are not set up for the SHOPIFY_WEBHOOK_URL of this worker. Run shopify-bq schedule.'];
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
export async function tendLive(shop: Shop, job: Job): Promise<{ recent: Recent; warnings: string[] }> {
  const { config, temporal } = shop;
  if (!config.live) return { recent: {}, warnings: [] };
  const live = new LiveHandle(temporal, config, streamOf(config, job.object));
  const warnings = await restoreSubscriptions(shop, job, live, config.live.url).catch((error: unknown) => [
    `The webhook subscriptions could not be checked or put back. ${messageOf(error)}`,
  ]);
  const recent = await live.handOver().catch((error: unknown) => {
    log.warn('The live workflow did not say what it has delivered, so those rows will repeat', { error });
    return {};
  });
  return { recent, warnings };
}
