import assert from 'node:assert/strict';
import { readSql } from '../src/bigquery/sql-files.js';
import { isNextPage, startRig, TEN_COLUMNS } from './support/rig.js';

const DAY = 86_400_000;
const hourAgo = () => ({ at: Date.now() - 3_600_000 });

describe('shopify-bq verify', () => {
  for (const api of ['rest', 'graphql']) {
    it(`finds missing, stale and deleted orders through ${api}, with totals, and repairs them`, async () => {
      const rig = await startRig({ settings: { SHOPIFY_API: api } });
      const create = (total_price: string, currency = 'USD') => rig.orders.create({ total_price, currency }, hourAgo());
      const [stale, deleted] = [create('10.10'), create('20.20'), create('300', 'JPY'), create('0.01')];
      rig.orders.create({ total_price: '1.00' });
      await rig.sync();
      assert.equal((await rig.verify()).differences, 0);
      const missing = create('40.40');
      // The content changes, and updated_at does not.
      rig.orders.edit(stale!, { total_price: '10.15', updated_at: rig.orders.get(stale!).updated_at });
      rig.orders.remove(deleted!);

      const { code, json } = await rig.cli('verify', '--json');
      assert.equal(code, 1);
      assert.deepEqual(
        [json.missing, json.stale, json.deleted],
        [missing, stale, deleted].map((id) => ({ count: 1, sampleIds: [id] })),
      );
      assert.deepEqual(json.totals, {
        USD: { shopify: '51.56', bigquery: '31.31' },
        JPY: { shopify: '300', bigquery: '300' },
      });
      assert.equal((await rig.storedIds()).length, 5);

      assert.match(
        (await rig.cli('verify', '--repair')).stdout,
        /1 missing, 1 stale, 1 deleted in Shopify. Repaired 3/,
      );
      assert.equal((await rig.verify()).differences, 0);
      const marked = (await rig.latest()).filter((row) => row.deleted_at !== null);
      assert.deepEqual(
        marked.map((row) => row.order_id),
        [deleted],
      );
    });
  }

  it('does not count changes after the cursor, nor orders that the 60-day limit hides', async () => {
    const rig = await startRig({ settings: { SYNC_START: '100d' } });
    rig.orders.create({}, { at: Date.now() - 90 * DAY });
    const edited = rig.orders.create({}, hourAgo());
    await rig.sync();
    rig.orders.refund(edited);
    rig.orders.create();
    rig.shopify.options.scopes = ['read_orders'];

    const { differences, repaired, newer, hidden } = await rig.verify({ repair: true });
    assert.deepEqual({ differences, repaired, newer, hidden }, { differences: 0, repaired: 0, newer: 2, hidden: 1 });
  });

  it('names a column that it cannot compare, skipped orders in its first line, and what its totals add up', async () => {
    const rig = await startRig();
    const [id, skipped] = rig.seed(2);
    await rig.cli('skip', skipped!, '--reason', 'broken');
    await rig.sync();
    assert.doesNotMatch((await rig.cli('verify')).stdout, /was not compared/);

    rig.orders.edit(id!, { shipping_address: undefined, updated_at: rig.orders.get(id!).updated_at });
    const { stdout } = await rig.cli('verify');
    assert.match(
      stdout,
      /^Compared 1 orders: no differences\. Skipped orders, which are missing from the table.*: 1\.\n/,
    );
    assert.match(
      stdout,
      /totals: the sum of the column total \(the total before refunds\).*cancelled and test.*not revenue/,
    );
    assert.match(stdout, /shipping_country was not compared for some orders/);
  });

  it('takes the range by creation with --created', async () => {
    const rig = await startRig();
    const inMarch = rig.orders.create({ created_at: '2025-03-31T23:59:59Z' }, hourAgo());
    rig.orders.create({ created_at: '2025-04-01T00:00:00Z' }, hourAgo());
    const range = ['--from', '2025-03-01', '--to', '2025-04-01', '--json'];
    assert.deepEqual((await rig.cli('verify', '--created', ...range)).json.missing.sampleIds, [inMarch]);
    assert.equal((await rig.cli('verify', ...range)).json.compared, 0);
  });

  it('works on the ten-column table, says what it cannot see there, and goes on after the upgrade', async () => {
    const rig = await startRig({ ddl: TEN_COLUMNS });
    const [edited, deleted] = rig.seed(3);
    await rig.sync();
    rig.orders.refund(edited!);
    await rig.sync();
    rig.orders.remove(deleted!);
    const late = rig.orders.create({}, hourAgo());

    const report = await rig.verify({ repair: true });
    assert.deepEqual([report.missing.sampleIds, report.differences, report.repaired], [[late], 1, 1]);
    assert.match(report.warnings.join(), /cannot see or mark deleted orders.*orders_upgrade/);

    await rig.bigquery.execute(readSql('orders_upgrade', rig.config.table));
    assert.equal((await rig.verify({ repair: true })).stale.count, 3);
    assert.equal((await rig.verify()).differences, 0);
  });

  it('counts each order once when a page link expires, over many pages of both sides', async () => {
    const rig = await startRig({ bigquery: { queryPageRows: 100 } });
    const ids = rig.seed(2700);
    await rig.sync();
    rig.orders.remove(ids.at(-2)!);
    rig.shopify.faults.add({ when: isNextPage, run: () => rig.shopify.expireLinks() });

    const { compared, deleted, differences } = await rig.verify();
    assert.deepEqual([compared, deleted.sampleIds, differences], [2699, [ids.at(-2)], 1]);
  });

  it('marks nothing as deleted on a reply that is not a list of the ids asked for', async () => {
    const rig = await startRig();
    rig.seed(2);
    await rig.sync();
    for (const body of [{}, { orders: [{ id: 1 }] }]) {
      rig.shopify.faults.add({ when: ({ query }) => 'ids' in query, run: { status: 200, body } });
    }
    assert.equal((await rig.verify({ repair: true })).repaired, 0);
  });

  it('asks for --from when no sync has run, and when --to lies before its start', async () => {
    const rig = await startRig();
    const early = await rig.cli('verify');
    await rig.sync();
    for (const { code, stderr } of [early, await rig.cli('verify', '--to', '40d')]) {
      assert.equal(code, 2);
      assert.match(stderr, /Give --from/);
    }
  });
});
