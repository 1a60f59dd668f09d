import getPort from 'get-port';
import type { Webhook } from '../../sandbox/index.js';
import { registerSchedules } from '../../src/schedule.js';
import { LiveHandle } from '../../src/temporal/live-handle.js';
import { until } from './processes.js';
import { type RigOptions, startRig } from './rig.js';

/** A rig whose shop sends its webhooks to the worker's port. */
export async function startLiveRig({ subscribe = true, ...options }: RigOptions & { subscribe?: boolean } = {}) {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}/webhooks`;
  const settings = { SHOPIFY_WEBHOOK_URL: url, SHOPIFY_WEBHOOK_ADDRESS: String(port), ...options.settings };
  const rig = await startRig({ ...options, settings });
  if (subscribe) await registerSchedules(rig.client, rig.config);
  const { webhooks } = rig.shopify;
  const live = new LiveHandle(rig.client, rig.config, rig.stream);
  return {
    ...rig,
    port,
    url,
    webhooks,
    live,
    post: async ({ headers, body }: Webhook) => (await fetch(url, { method: 'POST', headers, body })).status,
    /** An order's newest row, once it passes a test. */
    newest: async (id: string, passes: (row: Record<string, unknown>) => unknown = () => true) =>
      (await until(
        async () => (await rig.latest()).find((row) => String(row.order_id) === id && passes(row)),
        `a row of ${id}`,
      ))!,
    /** Waits until no webhook of orders is waiting. Call it once some effect of the last webhook has been seen. */
    drained: () => until(async () => (await live.read()).waiting === 0, 'the webhooks to be handled'),
  };
}
