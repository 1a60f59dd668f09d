import assert from 'node:assert/strict';
import { failureOf, isInsert, startRig } from '../support/rig.js';

const EVERY_ROW = { bigquery: { dedupe: 'both' } } as const;

describe('Work that BigQuery acknowledged', () => {
  it('is not done again by four failed runs over 6,000 orders', async () => {
    const rig = await startRig(EVERY_ROW);
    const ids = rig.seed(6000);
    rig.bigquery.options.rejectRow = ({ order_id }) =>
      order_id === ids[5900] ? { reason: 'invalid', message: 'No' } : undefined;
    for (let run = 0; run < 4; run++) assert.equal((await failureOf(rig.sync())).type, 'BigQueryInsertErrors');
    assert.deepEqual(await rig.storedIds(), ids.toSpliced(5900, 1));
  });

  it('is remembered across continue-as-new by a run that then meets an outage', async () => {
    const rig = await startRig({ ...EVERY_ROW, shopify: { maxPageSize: 5 } });
    const ids = rig.seed(1700);
    let allowed = 320;
    const refusal = { status: 403, body: {} };
    rig.bigquery.faults.add({ when: isInsert, times: Infinity, run: () => (allowed-- > 0 ? undefined : refusal) });
    await failureOf(rig.sync());
    rig.bigquery.faults.clear();
    await rig.sync();
    const stored = await rig.storedIds();
    assert.deepEqual([...new Set(stored)], ids);
    assert.ok(stored.length < 1800, `${stored.length} rows`);
  }).timeout(300_000);

  it('is done again at most once for a burst that is too large to remember', async () => {
    const rig = await startRig(EVERY_ROW);
    const atMs = Date.now() - 5000;
    rig.orders.seed(34_000, () => atMs);
    assert.equal((await rig.sync({ overlapMs: 3_600_000 })).inserted, 34_000);
    // A short overlap stands in for the hour that passes before the next run.
    const again = await rig.sync({ overlapMs: 2000 });
    // The guarantees say that 28,000 records are remembered.
    assert.ok(again.inserted > 0 && again.inserted < 34_000 - 28_000, `${again.inserted} rows`);
    const id = rig.orders.create();
    const last = await rig.sync({ overlapMs: 2000 });
    assert.deepEqual([last.read, last.inserted, (await rig.storedIds()).at(-1)], [1, 1, id]);
  }).timeout(300_000);
});
