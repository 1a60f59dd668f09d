import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { Worker } from '@temporalio/worker';
import getPort from 'get-port';
import { startPubSub } from '../../sandbox/index.js';
import { LIVE_PACE } from '../../src/core/live/batch.js';
import { WORKER_OPTIONS } from '../../src/worker.js';
import { afterTest } from '../support/cleanup.js';
import { historiesOf } from '../support/histories.js';
import { startLiveRig } from '../support/live-rig.js';
import { spawnServer, spawnWorker, until } from '../support/processes.js';
import { isInsert } from '../support/rig.js';

describe('Live delivery, under strain', () => {
  it('loses no acknowledged webhook when the worker is killed in mid-burst', async () => {
    const rig = await startLiveRig({ worker: false });
    const { webhooks } = rig;
    const metrics = await getPort();
    const first = await spawnWorker(rig.env);
    await until(() => rig.post(webhooks.sign('carts/create', {})).catch(() => 0), 'the port to open');
    // Retries that outlast the restart, as Shopify's four hours would.
    webhooks.retryAfterMs = 10_000;
    const ids = Array.from({ length: 2000 }, () => rig.orders.create());
    const acknowledged = () => webhooks.deliveries.filter(({ statuses }) => statuses.includes(200)).length;
    await until(() => acknowledged() >= 500, 'part of the burst');
    await first.kill();
    assert.ok(acknowledged() < ids.length && (await rig.storedIds()).length < acknowledged());

    await spawnWorker({ ...rig.env, SYNC_METRICS_ADDRESS: String(metrics) });
    await until(async () => (await rig.latest()).length === ids.length, 'every order', 120_000);
    assert.equal(await rig.cursor(), null);
    await rig.drained();
    const exposed = await (await fetch(`http://127.0.0.1:${metrics}/metrics`)).text();
    assert.match(exposed, /^shopify_bq_webhooks_total\{.*outcome="taken".*\} [1-9]/m);
    assert.match(exposed, /^shopify_bq_hint_delay\w*_count\{.*object="orders".*\} [1-9]/m);
  }).timeout(240_000);

  it('acknowledges nothing that Temporal does not have', async () => {
    const server = await spawnServer({ port: await getPort() });
    const rig = await startLiveRig({ worker: false, settings: { TEMPORAL_ADDRESS: server.address } });
    const pubsub = await startPubSub(rig.webhooks, { ackDeadlineMs: 500 });
    afterTest(pubsub.stop);
    await Promise.all([spawnWorker(rig.env), spawnWorker({ ...rig.env, ...pubsub.env })]);
    await until(() => rig.post(rig.webhooks.sign('carts/create', {})).catch(() => 0), 'the port to open');
    await until(() => pubsub.requests.length > 0, 'the first pull');
    await server.kill();
    const webhook = rig.webhooks.sign('orders/create', { id: 1 });
    pubsub.publish(webhook);
    assert.equal(await rig.post(webhook), 503);
    const pulls = pubsub.requests.length;
    await until(() => pubsub.requests.length > pulls + 1, 'more pulls');
    assert.equal(pubsub.backlog(), 1);
  });

  it('cuts off a slow sender, and a silent one', async () => {
    const rig = await startLiveRig();
    const open = async (start: string) => {
      const socket = connect(rig.port, '127.0.0.1');
      await once(socket, 'connect');
      socket.write(start);
      return text(socket);
    };
    const starts = ['', 'POST /webh', 'POST /webhooks HTTP/1.1\r\nHost: shop\r\nContent-Length: 9\r\n\r\n{'];
    for (const answer of await Promise.all(starts.map(open))) assert.match(answer, /^HTTP\/1.1 408 /);
  });

  it('continues as new, also during an outage, and starts again after a termination', async () => {
    const rig = await startLiveRig({ subscribe: false });
    const pace = { ...LIVE_PACE, gatherMs: 1, historyEvents: 15 };
    const workflowId = rig.stream.id('live');
    const sendNotice = () => rig.live.send([{ id: rig.orders.create(), version: 0 }], pace);
    rig.bigquery.faults.add({ when: isInsert, times: Infinity, run: { status: 503 } });
    await sendNotice();
    await until(() => rig.bigquery.requests.some(isInsert), 'the outage to be met');
    await until(async () => (await sendNotice(), (await historiesOf(rig.client, workflowId)).length > 1), 'a new run');
    rig.bigquery.faults.clear();
    await until(async () => (await rig.latest()).length === rig.orders.ids().length, 'every order');
    await rig.drained();
    const histories = (await historiesOf(rig.client, workflowId)).map((history) => ({ workflowId, history }));
    for await (const { error } of Worker.runReplayHistories(WORKER_OPTIONS, histories)) assert.ifError(error);

    await rig.live.remove('By an operator');
    await sendNotice();
    await rig.newest(rig.orders.ids().at(-1)!);
  });
});
