// What a worker does beside running workflows.
import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import { closeEndedRuns } from './activities/alerts/ended-runs.js';
import { contextOf } from './activities/runtime/context.js';
import type { Shop } from './activities/runtime/shop.js';
import { MINUTE_MS, SECOND_MS } from './core/instants.js';
import { jobOf } from './core/job.js';
import { refreshGauges } from './monitoring/metrics.js';
import { takeOverRuns, takeOverShop } from './temporal/upgrade.js';

/** Does each chore at once, and then at intervals until the signal is aborted. A fault is logged, and stops nothing. */
export function startChores(shops: Shop[], signal: AbortSignal): void {
  const { logger } = Runtime.instance();
  async function repeat(
    chore: string,
    pauseMs: (round: number) => number,
    work: (round: number) => Promise<unknown>,
  ): Promise<void> {
    for (let round = 0; !signal.aborted; round++) {
      await work(round).catch((error: unknown) => signal.aborted || logger.warn(`Cannot ${chore}`, { error }));
      await sleep(pauseMs(round), undefined, { signal, ref: false }).catch(() => undefined);
    }
  }

  // It keeps looking, ever less often, since a command of the earlier release may still start a run.
  const notTakenOver = new Set(shops);
  const backingOff = (round: number): number => Math.min(4 ** round * SECOND_MS, 5 * MINUTE_MS);
  void repeat('take over the work of an earlier release', backingOff, async () => {
    for (const shop of notTakenOver) {
      for (const done of await takeOverShop(shop.temporal, shop.config)) logger.info(done);
      notTakenOver.delete(shop);
    }
    for (const { temporal, config } of shops.slice(0, 1))
      for (const done of await takeOverRuns(temporal, config)) logger.info(done);
  });

  // One shop at a time, to spare the server.
  const alerting = shops.filter(({ config }) => config.alertWebhook);
  const pauseMs = Math.max(SECOND_MS, (15 * SECOND_MS) / (alerting.length || 1));
  void repeat(
    'look for runs that were terminated or timed out',
    () => pauseMs,
    async (round) => {
      const shop = alerting[round % alerting.length];
      if (shop)
        for (const object of shop.config.objects)
          await closeEndedRuns(contextOf(shop, jobOf({ object }, { background: true }), signal));
    },
  );

  for (const { metrics, temporal, config } of shops.filter((shop) => shop.config.metricsAddress))
    void repeat(
      'read the cursor for metrics',
      () => 10 * SECOND_MS,
      () => refreshGauges(metrics, temporal, config),
    );
}
