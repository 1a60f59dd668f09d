import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { startShopify } from '../sandbox/index.js';
import type { Config } from '../src/config/index.js';
import { streamOf } from '../src/config/streams.js';
import { render } from '../src/core/message.js';
import { CursorHandle } from '../src/temporal/cursor-handle.js';
import type { Case } from './case.js';
import { withDeployment } from './deployment.js';

const SHOPS = Number(process.env.BENCH_SHOPS ?? 100);
const CHANGES = 120;

/** Has every schedule start a run at once. It watches one cursor at a time, so as not to load the server itself. */
async function runAll(client: Client, configs: Config[]): Promise<void> {
  const startMs = Date.now();
  const streams = configs.map((config) => ({ stream: streamOf(config, 'orders') }));
  await Promise.all(streams.map(({ stream }) => client.schedule.getHandle(stream.id('sync')).trigger('BUFFER_ONE')));
  for (const { stream } of streams) {
    for (;;) {
      const run = (await new CursorHandle(client, stream).read()).runs.at(-1);
      assert.notEqual(run?.status, 'failed', render(run?.failure ?? ''));
      if (run?.status === 'succeeded' && Date.parse(run.startedAt) >= startMs) break;
      await sleep(250);
    }
  }
}

/** Times the second hour, since the first also creates each shop's cursor. The memory is the peak of both. */
async function measureHour(count: number): Promise<{ result: number; peakMemoryBytes: number }> {
  const shops = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      startShopify({ shop: `shop-${index}`, seed: index + 1, latencyMs: 1500 }),
    ),
  );
  return withDeployment(shops, {}, async ({ client, configs }) => {
    const hour = (): Promise<void> => runAll(client, configs);
    await hour();
    for (const { orders } of shops) for (let order = 0; order < CHANGES; order++) orders.create();
    const startMs = performance.now();
    await hour();
    return (performance.now() - startMs) / 1000;
  });
}

export const shops: Case = {
  title: `${SHOPS} shops on one worker, ${CHANGES} orders each, 1.5 s a call`,
  async measure() {
    const one = await measureHour(1);
    const all = await measureHour(SHOPS);
    return [
      { name: 'seconds from the hour until the last has finished', value: all.result, atMost: 120 },
      { name: "worker's peak memory, MB", value: all.peakMemoryBytes / 1e6, atMost: 600 },
      { name: 'baseline, seconds for one shop', value: one.result },
      { name: 'baseline, MB for a worker with one shop', value: one.peakMemoryBytes / 1e6 },
    ];
  },
};
