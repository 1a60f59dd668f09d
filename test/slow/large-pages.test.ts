import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { lineItems } from '../../sandbox/index.js';
import { historiesOf } from '../support/histories.js';
import { failureOf, isPage, startRig } from '../support/rig.js';

const withNote = (value: string) => ({ line_items: lineItems(1, () => ({ properties: [{ name: 'note', value }] })) });
const noise = (bytes: number) => randomBytes(bytes).toString('base64');

describe('Large pages and windows', () => {
  it('delivers a page of over 2 MB packed, by asking for smaller ones', async () => {
    const rig = await startRig();
    const ids = Array.from({ length: 250 }, () => rig.orders.create(withNote(noise(12_000))));
    await rig.sync();
    assert.deepEqual(await rig.storedIds(), ids);
    assert.ok(rig.shopify.requests.some((request) => isPage(request) && Number(request.query.limit) < 50));
  });

  it('delivers a page of over 10 MB raw, in several requests', async () => {
    const rig = await startRig();
    const ids = Array.from({ length: 120 }, () => rig.orders.create(withNote('é'.repeat(50_000))));
    await rig.sync();
    assert.deepEqual(await rig.storedIds(), ids);
    assert.equal(rig.shopify.requests.filter(isPage).length, 1);
    assert.equal(rig.bigquery.inserts.length, 2);
  });

  for (const [limit, note] of [
    ['Temporal', () => noise(2_000_000)],
    ['BigQuery', () => 'x'.repeat(11_000_000)],
  ] as const) {
    it(`names an order that is too large for ${limit}, and goes on once it is skipped`, async () => {
      const rig = await startRig();
      const [first, huge, last] = [rig.orders.create(), rig.orders.create(withNote(note())), rig.orders.create()];
      const { type, message } = await failureOf(rig.sync());
      assert.equal(type, 'RecordTooLarge');
      assert.match(message, new RegExp(`order ${huge}.*${limit}.*skip ${huge}`));

      await rig.cli('skip', huge, '--reason', 'too large');
      await rig.sync();
      assert.deepEqual([...new Set(await rig.storedIds())], [first, last]);
    });
  }

  it('reads an uneven window as several slices, across continue-as-new, each order once', async () => {
    const rig = await startRig({ bigquery: { dedupe: 'both' } });
    rig.seed(11_000, 25 * 86_400_000);
    const saleMs = Date.now() - 7 * 86_400_000;
    rig.orders.seed(9000, (index) => saleMs + (index % 3) * 1000);
    const handle = await rig.start('sync');
    const { read } = await handle.result();

    assert.equal(read, 20_000);
    assert.deepEqual(await rig.storedIds(), rig.orders.ids());
    assert.ok((await historiesOf(rig.client, handle.workflowId)).length > 1);
    const starts = rig.shopify.requests.filter(isPage).flatMap(({ query }) => query.updated_at_min ?? []);
    assert.ok(starts.length > 4);
  });
});
