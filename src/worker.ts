import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { setTimeout as sleep } from 'node:timers/promises';
import { createActivities } from './activities/index.js';
import { watchEndedRuns } from './activities/alerts/ended-runs.js';
import { createRegistry } from './activities/runtime/registry.js';
import { openShop, type Shop } from './activities/runtime/shop.js';
import type { Config } from './config/index.js';
import { serveHealth } from './monitoring/health.js';
import { refreshGauges } from './monitoring/metrics.js';
import { taskQueueOf } from './config/streams.js';
import { MINUTE_MS, SECOND_MS } from './core/instants.js';
import { connectionOptionsOf, withClient } from './temporal/connect.js';
import { takeOverRuns, takeOverShop } from './temporal/upgrade.js';

const GAUGE_INTERVAL_MS = 10_000;

export const WORKER_OPTIONS = {
  workflowBundle: { codePath: fileURLToPath(import.meta.resolve('#workflow-bundle')) },
  // Otherwise a TypeError, or a history that cannot be replayed, would leave a run "Running" for ever, and block every later hour.
  workflowFailureErrorTypes: {
    '*': ['NondeterminismError'],
    syncWorkflow: ['Error'],
    backfillWorkflow: ['Error'],
    verifyWorkflow: ['Error'],
    liveWorkflow: ['Error'],
    liveBatchWorkflow: ['Error'],
  },
  // One cursor and a few runs for each object.
  maxCachedWorkflows: 20,
  maxHeartbeatThrottleInterval: '4 seconds',
  stickyQueueScheduleToStartTimeout: '3 seconds',
  // Steps that outlast this are aborted, and retried by the next worker.
  shutdownGraceTime: '5 seconds',
  shutdownForceTime: '20 seconds',
} satisfies Partial<WorkerOptions>;

/** A run has at most some 20 steps under way, and an hourly run's go first, so no one shop can take all these places. */
function optionsForMany(shops: number): Partial<WorkerOptions> {
  const maxCachedWorkflows = Math.min(300, shops * WORKER_OPTIONS.maxCachedWorkflows);
  return { maxConcurrentActivityTaskExecutions: 200, maxCachedWorkflows };
}

function watchGauges({ metrics, temporal, config }: Shop): NodeJS.Timeout {
  const refresh = (): void => {
    refreshGauges(metrics, temporal, config).catch((error: unknown) => {
      Runtime.instance().logger.warn('Cannot read the cursor for metrics', { error });
    });
  };
  refresh();
  return setInterval(refresh, GAUGE_INTERVAL_MS);
}

/** Takes over what an earlier release left, and keeps looking: an old command may still start a run, and a look may fail. */
async function watchEarlierReleases(client: Client, configs: Config[], signal: AbortSignal): Promise<void> {
  const { logger } = Runtime.instance();
  const waiting = [...configs];
  for (let pauseMs = SECOND_MS; !signal.aborted; pauseMs = Math.min(4 * pauseMs, 5 * MINUTE_MS)) {
    try {
      for (let [config] = waiting; config; [config] = waiting) {
        for (const done of await takeOverShop(client, config)) logger.info(done);
        waiting.shift();
      }
      for (const done of await takeOverRuns(client, configs[0] as Config)) logger.info(done);
    } catch (error) {
      if (signal.aborted as boolean) return;
      logger.warn('Cannot take over the work of an earlier release, and will try again', { error });
    }
    await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
  }
}

/** Runs a worker until `work` ends, then stops it gracefully. Several shops must be those of one folder. */
export function withWorker<Result>(
  served: Config | [Config, ...Config[]],
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const configs = [served].flat();
  // They agree on all that concerns the process.
  const config = Array.isArray(served) ? served[0] : served;
  return withClient(config, async (client) => {
    const shops = configs.map((each) => openShop(each, client, Runtime.instance().metricMeter));
    // Pages are compressed already. The SDK's gzip would cost both ends time, and only undo what Base64 adds.
    const connection = await NativeConnection.connect({
      ...connectionOptionsOf(config),
      grpcCompression: { codec: 'none' },
    });
    const worker = await Worker.create({
      ...WORKER_OPTIONS,
      ...(config.folder && optionsForMany(shops.length)),
      connection,
      namespace: client.options.namespace,
      taskQueue: taskQueueOf(config),
      activities: createActivities(createRegistry(shops)),
    });
    const gauges = config.metricsAddress ? shops.map(watchGauges) : [];
    const watching = new AbortController();
    void watchEarlierReleases(client, configs, watching.signal);
    void watchEndedRuns(shops, watching.signal);
    try {
      return await worker.runUntil(async () => {
        if (config.healthAddress) await serveHealth(config.healthAddress, worker, client);
        if (!configs.some(({ live }) => live)) return work(client);
        const { withWebhooks } = await import('./live/index.js');
        return withWebhooks(shops, Runtime.instance().logger, () => work(client));
      });
    } finally {
      for (const timer of gauges) clearInterval(timer);
      watching.abort();
      // After a forced shutdown the worker still holds the connection.
      if (worker.getState() === 'STOPPED') await connection.close();
    }
  });
}
