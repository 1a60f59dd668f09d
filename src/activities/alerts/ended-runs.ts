// A run that is terminated or times out runs no more code, so it cannot send its own alert.
import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import { streamOf, taskQueueOf } from '../../config/streams.js';
import { messageOf } from '../../core/errors.js';
import { SECOND_MS } from '../../core/instants.js';
import type { ObjectName } from '../../core/job.js';
import type { RunRecord } from '../../core/history/runs.js';
import { CursorHandle } from '../../temporal/cursor-handle.js';
import { cutShortRuns, endedRuns, SYNC_REMOVED } from '../../temporal/ended-runs.js';
import { sendAlert } from './send.js';
import type { Shop } from '../runtime/shop.js';

const WATCH_INTERVAL_MS = 15 * SECOND_MS;
const ATTEMPTS = 3;

async function report(
  shop: Shop,
  object: ObjectName,
  event: 'failed' | 'audit-failed',
  runs: RunRecord[],
): Promise<void> {
  if (runs.length === 0) return;
  const message = runs.map(({ startedAt, failure }) => `${failure ?? ''} It had started at ${startedAt}.`).join('\n');
  for (let attempt = 1; ; attempt++) {
    try {
      await sendAlert(shop, { object, event, message }, runs.at(-1));
      return;
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      await sleep(SECOND_MS);
    }
  }
}

async function findAndReport(shop: Shop, object: ObjectName): Promise<void> {
  const { config, temporal } = shop;
  const stream = streamOf(config, object);
  const cursor = new CursorHandle(temporal, stream, taskQueueOf(config));
  const { runs: known, reportedAudit } = await cursor.read();
  const [begun, scheduled, audits] = await Promise.all([
    endedRuns(temporal, known),
    cutShortRuns(temporal, stream.id('sync'), known.at(-1)?.startedAt),
    config.auditMs === undefined ? [] : cutShortRuns(temporal, stream.id('audit'), reportedAudit),
  ]);
  const unseen = scheduled.filter(({ workflowId }) => !known.some((run) => run.workflowId === workflowId));
  const runs = [...begun, ...unseen];
  // An update would start anew the cursor that is being removed.
  if (runs.length + audits.length === 0 || runs.some(({ failure }) => failure?.includes(SYNC_REMOVED))) return;
  // The cursor says which of them are news, so that two workers do not both report one.
  const news = await cursor.update('end', { runs, audits });
  await Promise.all([report(shop, object, 'failed', news.runs), report(shop, object, 'audit-failed', news.audits)]);
}

/** Never throws, since a report must not change a run's outcome. */
export async function alertOnEndedRuns(shop: Shop, object: ObjectName): Promise<void> {
  if (!shop.config.alertWebhook) return;
  await findAndReport(shop, object).catch((error: unknown) => {
    Runtime.instance().logger.warn('Cannot report on runs that were cut short', { error: messageOf(error) });
  });
}

/** Looks at once, and then at intervals until the signal is aborted. Shops take turns, to spare the server. */
export async function watchEndedRuns(shops: Shop[], signal: AbortSignal): Promise<void> {
  const watched = shops.filter(({ config }) => config.alertWebhook);
  const pauseMs = Math.max(SECOND_MS, WATCH_INTERVAL_MS / watched.length);
  while (watched.length > 0) {
    for (const shop of watched) {
      if (signal.aborted) return;
      for (const object of shop.config.objects) await alertOnEndedRuns(shop, object);
      await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
    }
  }
}
