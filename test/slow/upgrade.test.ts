import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import getPort from 'get-port';
import { setTimeout as sleep } from 'node:timers/promises';
import { lineItems } from '../../sandbox/index.js';
import { earlierQueuesOf, taskQueueOf } from '../../src/config/streams.js';
import type { Progress } from '../../src/core/paging/scan.js';
import { spawnNode, spawnWorker, until } from '../support/processes.js';
import { buildRelease, RELEASES } from '../support/releases.js';
import { isPage, type Rig, startRig } from '../support/rig.js';
import { listen } from '../support/servers.js';

const DAY_MS = 86_400_000;
const ORDERS = 600;

/** Over four days, and heavy enough that a run continues as new every 17 pages or so. */
function createOrders({ orders }: Rig, daysAgo: number) {
  return Array.from({ length: ORDERS }, (_, index) => {
    const properties = [{ name: 'note', value: randomBytes(10_000).toString('base64') }];
    const at = Date.now() - (daysAgo - (4 * index) / ORDERS) * DAY_MS;
    return orders.create({ line_items: lineItems(1, () => ({ properties })) }, { at });
  });
}

/** Resolves once Shopify has left a page hanging, so that the run cannot end. */
async function stall({ shopify }: Rig) {
  let stalled = false;
  shopify.faults.add({ when: isPage, times: Infinity, run: () => ((stalled = true), 'hang') });
  await until(() => stalled, 'the run to stall', 120_000);
}

async function startAlerts() {
  const alerts: string[] = [];
  const { url } = await listen(async (request, response) => {
    alerts.push(JSON.parse(await text(request)).text);
    response.end();
  });
  return { alerts, url };
}

async function openRuns({ client, config }: Rig, queue = earlierQueuesOf(config)[0]) {
  const runs = [];
  for await (const run of client.workflow.list({ query: `TaskQueue = '${queue}' AND ExecutionStatus = 'Running'` }))
    runs.push(run);
  return runs;
}

/** The result of the run that has taken over from an open one of the release. */
async function successorOf({ client, config }: Rig, workflowId: string) {
  const handle = client.workflow.getHandle(workflowId);
  await until(async () => (await handle.describe()).taskQueue === taskQueueOf(config), `a new run of ${workflowId}`);
  return handle.result();
}

for (const [version, commit] of Object.entries(RELEASES)) {
  describe(`An upgrade from ${version}`, function () {
    this.timeout(600_000);
    let releasedCli: string;
    before(async () => (releasedCli = await buildRelease(commit)));

    /** A shop that the release serves, with the release's own table. */
    async function startRelease(settings: Record<string, string>, shopify = {}) {
      const { alerts, url } = await startAlerts();
      const ddl = await spawnNode([releasedCli, 'sql', 'orders_raw'], { BIGQUERY_PROJECT: 'sandbox-project' }).finished;
      const rig = await startRig({
        worker: false,
        shopify,
        ddl: ddl.stdout,
        settings: { SYNC_ALERT_WEBHOOK: url, ...settings },
      });
      const released = (...args: string[]) => spawnNode([releasedCli, ...args], rig.env);
      const oldWorker = released('worker');
      await until(() => oldWorker.output.stderr.includes('"state":"RUNNING"'), 'the released worker to start');
      const { code, stderr } = await released('schedule').finished;
      assert.equal(code, 0, stderr);
      const idOf = async (type: string) =>
        (await until(async () => (await openRuns(rig)).find((run) => run.type === type), `an open ${type}`))!
          .workflowId;
      return { rig, alerts, released, oldWorker, idOf };
    }

    it('finishes the work of an open sync and an open backfill, which goes on from its progress', async () => {
      const { rig, alerts, released, oldWorker, idOf } = await startRelease(
        { SYNC_START: '6d', SYNC_AUDIT: '2d' },
        { maxPageSize: 10, countFactor: 4 },
      );
      // The ranges are apart, so that neither run can make up for the other.
      const ids = { backfill: createOrders(rig, 20), sync: createOrders(rig, 5) };
      released('backfill', '--from', '21d', '--to', '10d');
      const backfillId = await idOf('backfillWorkflow');
      // Later pages wait until the backfill's first days are done. One of them then makes its memo show that progress,
      // and after that they stall. The sync's pages only come slowly.
      let [hasProgress, earlyPageAtMs] = [false, Date.now()];
      rig.shopify.faults.add({
        when: isPage,
        times: Infinity,
        run: async ({ query }) => {
          const daysAgo = (Date.now() - Date.parse(query.updated_at_max ?? '')) / DAY_MS;
          if (daysAgo >= 17) earlyPageAtMs = Date.now();
          else
            do await sleep(2500);
            while (Date.now() - earlyPageAtMs < 5000);
          return hasProgress && daysAgo > 6 ? 'hang' : undefined;
        },
      });
      const progress = async () =>
        (await rig.client.workflow.getHandle(backfillId).describe()).memo?.progress as Progress | undefined;
      await until(async () => Date.parse((await progress())?.doneBefore ?? '') > Date.now() - 20 * DAY_MS, 'progress');
      hasProgress = true;
      const schedule = rig.client.schedule.getHandle(rig.stream.id('sync'));
      await schedule.trigger();
      const syncId = await idOf('syncWorkflow');
      await until(
        async () => (await rig.storedIds()).some((id) => ids.sync.includes(id)),
        'the first rows of the sync',
      );
      await oldWorker.kill();
      const before = await rig.storedIds();
      for (const own of Object.values(ids)) {
        const delivered = own.filter((id) => before.includes(id)).length;
        assert.ok(delivered > 0 && delivered < ORDERS, `${delivered} orders were delivered before the kill`);
      }

      rig.shopify.faults.clear();
      await spawnWorker(rig.env);
      const [backfill, sync] = await Promise.all([successorOf(rig, backfillId), successorOf(rig, syncId)]);
      const stored = await rig.storedIds();
      assert.deepEqual([...new Set(stored)], [...ids.backfill, ...ids.sync]);
      assert.equal(sync.read, ORDERS);
      assert.ok(backfill.read < ORDERS && stored.filter((id) => id === ids.backfill[0]).length === 1, 'it began again');

      const newestMs = Date.parse(String(rig.orders.get(ids.sync.at(-1)!).updated_at));
      assert.equal(Date.parse(String(await rig.cursor())), newestMs);
      for (const kind of ['sync', 'audit'] as const) {
        const { action } = await rig.client.schedule.getHandle(rig.stream.id(kind)).describe();
        assert.equal(action.taskQueue, taskQueueOf(rig.config));
      }
      const next = rig.orders.create();
      await schedule.trigger('BUFFER_ONE');
      await until(async () => (await rig.storedIds()).includes(next), 'the next scheduled run');
      await until(async () => (await rig.cursorState()).runs.every(({ status }) => status === 'succeeded'), 'its end');
      await until(async () => (await openRuns(rig)).length === 0, 'the former task queue to be empty');
      assert.deepEqual(alerts, []);
    });

    it('keeps the skips and the undone skips, and finishes an open repair', async () => {
      const { rig, alerts, released, oldWorker, idOf } = await startRelease({}, { maxPageSize: 10 });
      const ids = rig.seed(30);
      const [skipped = '', unskipped = '', deleted = '', lost = ''] = ids;
      for (const id of [skipped, unskipped]) await released('skip', id, '--reason', 'a trial').finished;
      assert.equal((await released('sync').finished).code, 0);
      // The undone skip stays pending, since the sync that follows it fails.
      rig.bigquery.options.canInsert = false;
      assert.equal((await released('skip', unskipped, '--undo').finished).code, 1);
      rig.bigquery.options.canInsert = true;
      const { cursor } = await rig.cursorState();
      rig.orders.remove(deleted);
      await rig.bigquery.query(`DELETE FROM shopify.orders_raw WHERE order_id = ${lost}`);
      released('verify', '--repair', '--from', '2d');
      await stall(rig);
      const verifyId = await idOf('verifyWorkflow');
      await oldWorker.kill();
      assert.equal(alerts.splice(0).length, 1, 'The release reports its own failed sync.');

      rig.shopify.faults.clear();
      await spawnWorker(rig.env);
      const report = await successorOf(rig, verifyId);
      assert.deepEqual(
        [report.missing.sampleIds.sort(), report.deleted.sampleIds],
        [[lost, unskipped].sort(), [deleted]],
      );
      assert.equal(report.repaired, 3);
      await rig.bigquery.query(`DELETE FROM shopify.orders_raw WHERE order_id = ${unskipped}`);
      const synced = await rig.sync();
      assert.deepEqual([synced.previousCursor, synced.skipped.map(({ id }) => id)], [cursor, [skipped]]);
      assert.deepEqual(
        [[...new Set(await rig.storedIds())], alerts.map((alert) => alert.split(':')[0])],
        [ids.slice(1), ['Sync recovered']],
      );
    });

    // Live delivery came with 0.2.0.
    if (version !== '0.1.0')
      it('delivers the webhooks that were waiting, and those of an open batch', async () => {
        const port = String(await getPort({ host: '127.0.0.1' }));
        const settings = { SHOPIFY_WEBHOOK_URL: `http://127.0.0.1:${port}/webhooks`, SHOPIFY_WEBHOOK_ADDRESS: port };
        const { rig, alerts, oldWorker, idOf } = await startRelease(settings);
        const deleted = rig.orders.create();
        await until(async () => (await rig.storedIds()).includes(deleted), 'the first live row');
        const stalled = stall(rig);
        const inBatch = rig.orders.create();
        await stalled;
        await idOf('liveBatchWorkflow');
        const waiting = rig.orders.create();
        rig.orders.remove(deleted);
        const live = rig.client.workflow.getHandle(rig.stream.id('live'));
        await until(
          async () => ((await live.describe()).memo?.live as { waiting: number }).waiting >= 3,
          'the webhooks',
        );
        await oldWorker.kill();

        rig.shopify.faults.clear();
        await spawnWorker(rig.env);
        const shown = async () =>
          (await rig.latest()).filter((row) => !row.deleted_at).map((row) => String(row.order_id));
        await until(async () => (await shown()).sort().join() === [inBatch, waiting].sort().join(), 'the rows');
        await until(
          async () => (await openRuns(rig)).every(({ type }) => type === 'cursorWorkflow'),
          'the old batch to end',
        );
        assert.deepEqual([alerts, (await rig.cursorState()).runs], [[], []]);
      });
  });
}
