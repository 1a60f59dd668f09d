import { DAY_MS, floorToSecond, iso } from '../src/core/instants.js';
import { exclusiveEnd, type SearchRange } from '../src/core/time-range.js';
import { exportAhead, type Files, measureBareLoop } from './bulk-baseline.js';
import type { Case } from './case.js';
import { measureProduct } from './product.js';
import type { Shop } from './sandbox.js';

const MB = 1e6;
/** Shopify publishes no speed for exports, so this is an assumption. */
const EXPORT_ORDERS_PER_SECOND = 1000;
const STANDARD = { plan: 'standard', latencyMs: 1500, spread: 'even' } as const;

/** One bulk backfill of the whole shop and then, if asked, the bare loop over the very same files. */
async function measureBulk(shop: Shop, withLoop = false) {
  const nowMs = floorToSecond(Date.now());
  const range: SearchRange = { field: 'updated_at', from: iso(nowMs - 366 * DAY_MS), to: iso(nowMs) };
  let files!: Files;
  let loopRate = NaN;
  const measured = await measureProduct(
    // The sandbox takes a while to start, and no order may be younger than the range.
    { ...shop, endMs: nowMs, reuseExports: true },
    {
      backfill: { via: 'bulk', from: { at: range.from }, to: { at: exclusiveEnd(range) } },
      before: async (sandbox) => void (files = await exportAhead(sandbox, range)),
      after: async (sandbox) => void (withLoop && (loopRate = await measureBareLoop(sandbox, files, shop.orders))),
    },
  );
  return { ...measured, loopRate, files };
}

const unlimited = (orders: number): Shop => ({ plan: 'unlimited', orders, spread: 'even' });

async function againstLoop(orders: number) {
  const bulk = await measureBulk(unlimited(orders), true);
  const figures = [
    { name: 'orders a second by bulk', value: bulk.ordersPerSecond },
    { name: 'bare loop, orders a second', value: bulk.loopRate },
    { name: 'times the bare loop', value: bulk.ordersPerSecond / bulk.loopRate, atLeast: 0.7 },
    { name: 'KB an order', value: bulk.files.bytes / orders / 1000 },
    { name: 'load jobs', value: bulk.files.urls.length },
    { name: "worker's peak memory, MB", value: bulk.peakMemoryBytes / MB, atMost: 350 },
    { name: "Temporal's disk use, MB", value: bulk.diskBytes / MB, atMost: 20 },
  ];
  return { figures, peakMemoryBytes: bulk.peakMemoryBytes };
}

export const BULK_CASES: Record<string, Case> = {
  'bulk-small': {
    title: 'Bulk, 100,000 orders, against a bare loop over the same files',
    measure: async () => (await againstLoop(100_000)).figures,
  },
  bulk: {
    title: 'Bulk, 1,000,000 orders, against a bare loop over the same files',
    async measure() {
      const small = await measureBulk(unlimited(100_000));
      const { figures, peakMemoryBytes } = await againstLoop(1_000_000);
      return [
        ...figures,
        { name: 'times the memory of 100,000', value: peakMemoryBytes / small.peakMemoryBytes, atMost: 1.15 },
      ];
    },
  },
  'bulk-standard': {
    title: 'Bulk with 400,000 orders against GraphQL pages with 5,000. Standard limit, 1.5 s a call',
    async measure() {
      const pages = await measureProduct({ ...STANDARD, orders: 5000 }, { api: 'graphql' });
      const bulk = await measureBulk({
        ...STANDARD,
        orders: 400_000,
        exportRecordsPerSecond: EXPORT_ORDERS_PER_SECOND,
      });
      return [
        { name: 'orders a second by bulk', value: bulk.ordersPerSecond },
        { name: 'orders a second by pages', value: pages.ordersPerSecond },
        { name: 'times the pages', value: bulk.ordersPerSecond / pages.ordersPerSecond, atLeast: 40 },
        { name: 'orders a second that each export is ASSUMED to write', value: EXPORT_ORDERS_PER_SECOND },
      ];
    },
  },
};
