// Records this release's histories for replay.test.ts. Run it once for each release: npm run record-histories
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { lineItems } from '../sandbox/index.js';
import { LIVE_PACE } from '../src/core/live/batch.js';
import { LiveHandle } from '../src/temporal/live-handle.js';
import { historiesOf } from './support/histories.js';
import { until } from './support/processes.js';
import { failureOf, isInsert, isNextPage, isPage, type Rig, type RigOptions, startRig } from './support/rig.js';

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const folder = new URL(`histories/${version}/`, import.meta.url);
const DAY_MS = 86_400_000;
const MONTH = { from: { ageMs: 30 * DAY_MS } };

/** A workflow reads only the length of packed records, so filler stands in for a long text and keeps the file small. */
function withFiller(base64: string) {
  const payload = Buffer.from(base64, 'base64').toString('latin1');
  const filled = payload.replace(/(?<="brotli:)[^"]{10000}[^"]*/g, (packed) => 'A'.repeat(packed.length));
  return Buffer.from(filled, 'latin1').toString('base64');
}

function tidy(key: string, value: { kind?: string } | string | null) {
  // These name the machine and its folders.
  if (/^(?:identity|stackTrace|stickyTaskQueue)$/.test(key)) return undefined;
  if (typeof value === 'string') return key === 'data' ? withFiller(value) : value;
  return value?.kind === 'TASK_QUEUE_KIND_STICKY' ? undefined : value;
}

async function startRecorder(shopify: RigOptions['shopify']) {
  const rig = await startRig({ shopify });
  async function save(name: string, workflowId: string) {
    for (const [index, history] of (await historiesOf(rig.client, workflowId)).entries()) {
      const json = JSON.stringify(JSON.parse(historyToJSON(history), tidy));
      writeFileSync(new URL(`${name}-${index + 1}.json.gz`, folder), gzipSync(json, { level: 9 }));
    }
  }
  async function record(name: string, ...[kind, input]: Parameters<typeof rig.start>) {
    const handle = await rig.start(kind, input);
    await (name.endsWith('failed') ? failureOf(handle.result()) : handle.result());
    await save(name, handle.workflowId);
  }
  return { rig, save, record };
}

/** Orders over the last four weeks, each with a note of at least `bytes` that cannot be compressed. */
function createHeavy({ orders }: Rig, count: number, bytes: number) {
  return Array.from({ length: count }, (_, index) => {
    const properties = [{ name: 'note', value: randomBytes(bytes + index * 1000).toString('base64') }];
    const at = Date.now() - (28 * DAY_MS * (count - index)) / count;
    return orders.create({ line_items: lineItems(1, () => ({ properties })) }, { at });
  });
}

function refuseOneLink({ shopify }: Rig) {
  shopify.faults.add({ when: isNextPage, run: () => shopify.expireLinks() });
}

before(() => {
  assert.ok(!existsSync(folder), 'This version is recorded already, and a released history never changes.');
  mkdirSync(folder);
});

it('records small runs of each workflow, and their cursor', async () => {
  const { rig, save, record } = await startRecorder({ shop: 'acme', maxPageSize: 2 });
  const [bad, deleted] = rig.seed(6);
  rig.orders.create();
  const backfill = { from: { ageMs: 2 * 86_400_000 } };
  rig.bigquery.options.rejectRow = (row) => (row.order_id === bad ? { reason: 'invalid', message: 'No' } : undefined);
  await record('sync-failed', 'sync');
  await record('backfill-failed', 'backfill', backfill);
  await rig.cli('skip', bad!, '--reason', 'rejected');
  rig.shopify.faults.add({ when: isNextPage, run: () => rig.shopify.expireLinks() });
  await record('sync-recovered', 'sync');
  rig.bigquery.options.rejectRow = undefined;
  await record('backfill', 'backfill', backfill);
  rig.orders.remove(deleted!);
  await record('verify', 'verify', { repair: true });
  const { json } = await rig.cli('skip', bad!, '--undo', '--json');
  await save('sync-unskipped', json.streams[0].workflowId);

  // An inflated count makes slices, and enough steps to continue as new.
  rig.shopify.faults.add({
    when: ({ path }) => path.endsWith('/count.json'),
    times: Infinity,
    run: ({ query }) => {
      const spanMs = Date.parse(query.updated_at_max!) - Date.parse(query.updated_at_min!) + 1000;
      return { status: 200, body: { count: 6 * spanMs } };
    },
  });
  await record('sync-sliced', 'sync');
  await save('cursor', rig.stream.id('cursor'));
});

for (const kind of ['sync', 'backfill', 'verify'] as const) {
  const input = { sync: {}, backfill: MONTH, verify: { ...MONTH, repair: true } }[kind];

  /** An inflated count makes slices. A verify refuses a count that its listing does not reach, so it gets only one. */
  async function startInflated(shopify: RigOptions['shopify']) {
    const recorder = await startRecorder(shopify);
    const { faults, options } = recorder.rig.shopify;
    if (kind === 'verify') faults.add({ when: isPage, run: () => void (options.countFactor = 1) });
    return recorder;
  }

  it(`records a ${kind} whose pages fill its history and wait for room to be scheduled`, async () => {
    const { rig, record } = await startInflated({ shop: `heavy-${kind}`, maxPageSize: 1, countFactor: 500 });
    createHeavy(rig, 24, 220_000);
    // Pages pile up behind slow inserts.
    rig.bigquery.faults.add({ when: isInsert, times: 8, run: () => sleep(3000) });
    await record(`${kind}-heavy`, kind, input);
  });

  it(`records a ${kind} in several lanes, with a slice that restarts`, async () => {
    const { rig, record } = await startInflated({ shop: `lanes-${kind}`, maxPageSize: 2, countFactor: 200 });
    rig.seed(12, 28 * DAY_MS);
    // A busy day, whose slice has to be cut again.
    rig.seed(18, DAY_MS);
    refuseOneLink(rig);
    await record(`${kind}-lanes`, kind, input);
  });

  it(`records a ${kind} that has delivered pages, and is reading more, when a row is rejected`, async () => {
    const { rig, record } = await startInflated({ shop: `rejected-${kind}`, maxPageSize: 2, countFactor: 100 });
    const bad = rig.seed(36, 28 * DAY_MS)[5];
    rig.bigquery.options.rejectRow = (row) => (row.order_id === bad ? { reason: 'invalid', message: 'No' } : undefined);
    rig.shopify.faults.add({ when: isPage, times: Infinity, run: () => sleep(1000) });
    await record(`${kind}-midway-failed`, kind, input);
  });
}

it('records a sync that fetches what is no longer skipped, and then continues as new', async () => {
  const { rig, record } = await startRecorder({ shop: 'undone', maxPageSize: 1 });
  const [back, deleted, still] = rig.seed(4, 10 * DAY_MS);
  for (const id of [back!, deleted!, still!]) await rig.cli('skip', id, '--reason', 'a trial');
  await rig.sync();
  rig.orders.remove(deleted!);
  // Each undo starts a sync, which has to fail for both orders to be left to the recorded one.
  rig.shopify.faults.add({ when: isPage, run: { status: 403 } });
  await rig.cli('skip', back!, '--undo');
  rig.shopify.faults.add({ when: isPage, run: { status: 403 } });
  await rig.cli('skip', deleted!, '--undo');
  for (const id of createHeavy(rig, 8, 300_000)) rig.orders.edit(id);
  await record('sync-undone', 'sync');
});

it('records a verify that repairs, and finds deletions in two pages of stored ids', async () => {
  const { rig, record } = await startRecorder({ shop: 'deletions' });
  const ids = rig.seed(2600, 28 * DAY_MS);
  await rig.backfill(MONTH);
  for (const id of [ids[10]!, ids.at(-10)!]) rig.orders.remove(id);
  createHeavy(rig, 3, 200_000);
  await record('verify-deletions', 'verify', { ...MONTH, repair: true });
});

it('records a bulk backfill whose parts are halved, exported again and loaded side by side, and one that fails', async () => {
  const { rig, record } = await startRecorder({ shop: 'bulk', countFactor: 40, exportMaxRecords: 120 });
  const ids = rig.seed(400, 28 * DAY_MS);
  rig.seed(130, DAY_MS);
  rig.shopify.exports.faults.push(undefined, 'short-file');
  rig.shopify.storage.faults.add({ run: () => void rig.orders.remove(ids[0]!) });
  await record('backfill-bulk', 'backfill', { all: true, via: 'bulk' });
  rig.bigquery.options.rejectRow = (row) =>
    row.order_id === ids[200] ? { reason: 'invalid', message: 'No' } : undefined;
  await record('backfill-bulk-failed', 'backfill', { ...MONTH, via: 'bulk' });
});

it('records a long sync that lists its deletion events while it reads', async () => {
  const { rig, record } = await startRecorder({ shop: 'events' });
  const [deleted] = rig.seed(6);
  await rig.sync();
  rig.orders.remove(deleted!);
  rig.shopify.options.countFactor = 11_000;
  await record('sync-deletions', 'sync');
});

it('records live delivery, with a late change, a rejection, a deletion and continue-as-new', async () => {
  const { rig, save } = await startRecorder({ shop: 'live' });
  const live = new LiveHandle(rig.client, rig.config, rig.stream);
  const pace = { ...LIVE_PACE, historyEvents: 40 };
  const [bad, good, late] = [rig.orders.create(), rig.orders.create(), rig.orders.create({}, { visibleAfterMs: 5000 })];
  rig.bigquery.options.rejectRow = (row) => (row.order_id === bad ? { reason: 'invalid', message: 'No' } : undefined);
  await live.send(
    [bad, good, late].map((id) => ({ id, version: 0 })),
    pace,
  );
  await until(async () => (await rig.storedIds()).length === 2, 'two rows');
  await live.handOver();
  rig.orders.remove(good);
  await live.send([{ id: good, deleted: true }], pace);
  await until(async () => (await rig.storedIds()).length === 3 && (await live.read()).waiting === 0, 'the deletion');
  const histories = await historiesOf(rig.client, rig.stream.id('live'));
  const batches = histories.flatMap(({ events }) =>
    events!.flatMap((event) => event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId ?? []),
  );
  await save('live', rig.stream.id('live'));
  for (const [index, workflowId] of batches.entries()) await save(`live-batch-${index + 1}`, workflowId);
});
