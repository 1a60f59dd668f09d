import assert from 'node:assert/strict';
import {
  ACME,
  at,
  BIG_ID,
  BOLT,
  DELETED,
  deletedOrder,
  order,
  pick,
  queryOrders,
  tenColumnOrder,
  withTenColumnOrders,
} from './fixtures.js';
import { Dataset, DATASET, readSql } from './harness.js';
import type { Row } from './values.js';

for (const object of ['order', 'product', 'customer']) {
  describe(`${object}s_latest`, () => {
    const id = `${object}_id`;
    const row = (changes: Row = {}): Row => ({
      [id]: 1n,
      shop: ACME,
      updated_at: at('10:00:00'),
      synced_at: at('11:00:00'),
      ...changes,
    });

    // Both ways round, so that no answer can come from the order of storage.
    async function assertLatest(rows: Row[], expected: Row[]): Promise<void> {
      const columns = [id, 'shop', 'updated_at', 'synced_at'];
      for (const stored of [rows, rows.toReversed()]) {
        const dataset = await Dataset.from(`${object}s_raw.sql`, `${object}s_latest.sql`);
        dataset.insert(`${object}s_raw`, stored);
        const latest = await dataset.query(`SELECT * FROM \`${DATASET}.${object}s_latest\` ORDER BY shop, ${id}`);
        assert.deepEqual(pick(latest, ...columns), pick(expected, ...columns));
      }
    }

    it('shows the newest version, even when an older one was synced later', async () => {
      const newest = row({ updated_at: at('10:00:01') });
      await assertLatest([newest, row({ synced_at: at('13:00:00') })], [newest]);
    });

    it('breaks a tie within one second by synced_at', async () => {
      const newest = row({ synced_at: at('11:00:00.001') });
      await assertLatest([row(), newest], [newest]);
    });

    it('shows a repeated row once', async () => {
      await assertLatest([row(), row()], [row()]);
    });

    it(`hides a deleted ${object}`, async () => {
      await assertLatest([row(), row(DELETED), row({ [id]: 2n })], [row({ [id]: 2n })]);
    });

    it(`shows the ${object} again when it is synced after its tombstone`, async () => {
      const returned = row({ synced_at: at('13:00:00') });
      await assertLatest([row(), row(DELETED), returned], [returned]);
    });

    it('keeps two shops apart when their ids coincide', async () => {
      const other = row({ shop: BOLT, updated_at: at('09:30:00') });
      await assertLatest([row(), other], [row(), other]);
      await assertLatest([row(), row(DELETED), other], [other]);
    });

    it('tells neighbouring ids above 2^53 apart', async () => {
      const rows = [row({ [id]: BIG_ID - 1n }), row({ [id]: BIG_ID })];
      await assertLatest(rows, rows);
    });
  });
}

describe('orders_latest after an upgrade', () => {
  const all = `SELECT * FROM \`${DATASET}.orders_latest\` ORDER BY order_id`;

  it('passes every column through', async () => {
    const row = order(BIG_ID, { total: '12345678901234567.891', current_total: '-0.005' });
    assert.deepEqual(await queryOrders([row], all), [row]);
  });

  it('shows one old row for an order until it has a newer row or is deleted', async () => {
    const dataset = await withTenColumnOrders([1n, 1n, 2n, 3n].map((id) => tenColumnOrder(id)));
    await dataset.apply(readSql('orders_upgrade.sql'));
    await dataset.apply(readSql('orders_latest.sql'));
    dataset.insert('orders_raw', [order(2n, { total: '20' }), deletedOrder(3n)]);
    assert.deepEqual(pick(await dataset.query(all), 'order_id', 'shop', 'total'), [
      [1n, null, '10'],
      [2n, ACME, '20'],
    ]);
  });
});

describe('order_line_items', () => {
  const all = `SELECT * FROM \`${DATASET}.order_line_items\` ORDER BY shop, order_id, line_item_id`;

  it('keeps 64-bit ids, three-decimal money and text exact', async () => {
    const line_items = `[{
        "id": 9007199254740993, "product_id": 9223372036854775807, "variant_id": 9007199254740995,
        "sku": "TEA-1", "title": "شاي \\"mint\\" 🍵", "variant_title": "Large", "vendor": "Acme",
        "quantity": 3, "current_quantity": 2, "price": "12345678901234567.891", "total_discount": "0.100",
        "discount_allocations": [{"amount": "0.100"}, {"amount": "0.205"}],
        "properties": [{"name": "Note", "value": "For Ada"}]
      }]`;
    const stored = order(BIG_ID, { line_items, currency: 'KWD', is_test: true, cancelled_at: at('10:00:00') });
    assert.deepEqual(await queryOrders([stored], all), [
      {
        shop: ACME,
        order_id: BIG_ID,
        created_at: at('09:00:00'),
        currency: 'KWD',
        is_test: true,
        cancelled_at: at('10:00:00'),
        line_item_id: BIG_ID,
        sku: 'TEA-1',
        title: 'شاي "mint" 🍵',
        variant_title: 'Large',
        product_id: 9223372036854775807n,
        variant_id: 9007199254740995n,
        vendor: 'Acme',
        quantity: 3n,
        current_quantity: 2n,
        price: '12345678901234567.891',
        total_discount: '0.1',
        allocated_discount: '0.305',
        properties: '[{"name":"Note","value":"For Ada"}]',
        line_item_id_text: '9007199254740993',
        product_id_text: '9223372036854775807',
        variant_id_text: '9007199254740995',
      },
    ]);
  });

  it('reads an id in quotes as its number, and shows one that does not fit INT64 as text alone', async () => {
    const ids = [5, '5', '007', '01J9ZK7', '0x7', '9223372036854775808'];
    const line_items = JSON.stringify(ids.map((id) => ({ id, product_id: id, variant_id: id })));
    const rows = await queryOrders([order(1n, { line_items })], `${all} NULLS LAST, line_item_id_text`);
    for (const column of ['line_item_id', 'product_id', 'variant_id']) {
      assert.deepEqual(
        pick(rows, column, `${column}_text`),
        ids.map((id) => [String(id) === '5' ? 5n : null, String(id)]),
      );
    }
  });

  it('reads a custom item, whose keys are null or missing', async () => {
    const line_items = '[{"id":1,"sku":null,"product_id":null},{"id":2,"discount_allocations":[]}]';
    const rows = await queryOrders([order(1n, { line_items })], all);
    assert.deepEqual(pick(rows, 'line_item_id', 'sku', 'product_id', 'variant_id', 'allocated_discount'), [
      [1n, null, null, null, '0'],
      [2n, null, null, null, '0'],
    ]);
  });

  it('lists only the items of the newest version of orders that still exist', async () => {
    const stored = [
      order(1n),
      order(1n, { updated_at: at('10:30:00'), line_items: '[{"id":2},{"id":3}]' }),
      order(2n),
      deletedOrder(2n),
      order(3n, { line_items: '[]' }),
      order(4n, { line_items: null }),
    ];
    assert.deepEqual(pick(await queryOrders(stored, all), 'order_id', 'line_item_id'), [
      [1n, 2n],
      [1n, 3n],
    ]);
  });
});
