import assert from 'node:assert/strict';
import {
  ACME,
  BIG_ID,
  BOLT,
  DELETED,
  deletedOrder,
  order,
  pick,
  tenColumnOrder,
  withOrders,
  withTenColumnOrders,
} from './fixtures.js';
import { Dataset, readSql } from './harness.js';
import type { Row } from './values.js';

describe('orders_erase_customer', () => {
  const properties = '"properties":[{"name":"Engraving","value":"Ada Lovelace"}]';
  const line_items = `[{"id":${BIG_ID},"price":"1.005",${properties}},{"id":2},{"id":1,${properties},"quantity":3}]`;
  const erased = {
    customer_email: null,
    line_items: `[{"id":${BIG_ID},"price":"1.005"},{"id":2},{"id":1,"quantity":3}]`,
  };
  const erase = (dataset: Dataset, email: string) => dataset.run(readSql('orders_erase_customer.sql'), { email });

  for (const [table, create, row] of [
    ['full', withOrders, order],
    ['ten-column', withTenColumnOrders, tenColumnOrder],
  ] as const) {
    it(`erases every version of the customer's orders from a ${table} table, and nothing else`, async () => {
      const other = row(3n, { line_items, customer_email: 'bob@example.com' });
      const guest = row(4n, { line_items, customer_email: null });
      const dataset = await create([
        row(1n, { line_items, customer_email: 'Ada@Example.com' }),
        row(1n, { line_items, customer_email: 'ada@work.example' }),
        row(1n, { line_items, customer_email: null }),
        row(2n, { line_items, total: '1.005' }),
        other,
        guest,
      ]);
      await erase(dataset, 'ADA@example.com');
      assert.deepEqual(dataset.rows('orders_raw'), [
        row(1n, erased),
        row(1n, erased),
        row(1n, erased),
        row(2n, { ...erased, total: '1.005' }),
        other,
        guest,
      ]);
    });
  }

  it('reaches rows with a NULL shop, and leaves empty and NULL line items as they are', async () => {
    const dataset = await withOrders([
      tenColumnOrder(1n, { line_items, customer_email: 'ada@work.example' }),
      order(1n, { line_items: null }),
      deletedOrder(1n),
    ]);
    await erase(dataset, 'ada@example.com');
    assert.deepEqual(pick(dataset.rows('orders_raw'), 'customer_email', 'line_items'), [
      [null, erased.line_items],
      [null, null],
      [null, '[]'],
    ]);
  });

  it("clears the customer's id, the tags and the extra fields, also from the ledger and the current tables", async () => {
    const dataset = await Dataset.from('orders_raw.sql', 'orders_latest.sql', 'sales_raw.sql', 'sales_latest.sql');
    for (const object of ['orders', 'sales']) await dataset.run(readSql(`${object}_merge.sql`));
    const extra = '{"note":"For Ada"}';
    const personal = { line_items, customer_id: 7n, tags: '["Ada"]', extra, shipping_country: 'GB' };
    const other = order(2n, { ...personal, customer_email: 'bob@example.com' });
    dataset.insert('orders_raw', [order(1n, personal), other]);
    dataset.insert('orders_current', [order(1n, { ...personal, customer_email: 'ada@work.example' }), other]);
    for (const table of ['sales_raw', 'sales_current']) {
      dataset.insert(
        table,
        [1n, 2n].map((order_id) => ({ order_id, extra })),
      );
    }
    await erase(dataset, 'ada@example.com');
    for (const table of ['orders_raw', 'orders_current']) {
      const left = { ...personal, ...erased, customer_id: null, tags: null, extra: null };
      assert.deepEqual(dataset.rows(table), [order(1n, left), other]);
    }
    for (const table of ['sales_raw', 'sales_current'])
      assert.deepEqual(pick(dataset.rows(table), 'extra'), [[null], [extra]]);
  });

  it('changes nothing for an unknown or empty email', async () => {
    const stored = [order(1n, { line_items }), order(2n, { line_items, customer_email: null })];
    const dataset = await withOrders(stored);
    for (const email of ['bob@example.com', '']) await erase(dataset, email);
    assert.deepEqual(dataset.rows('orders_raw'), stored);
  });
});

describe('customers_erase_customer', () => {
  it("deletes every version of the customer in each shop, and no one else's", async () => {
    const others: Row[] = [
      { customer_id: 1n, shop: BOLT, email: 'bob@example.com' },
      { customer_id: 3n, shop: ACME, email: null },
    ];
    const dataset = await Dataset.from('customers_raw.sql');
    dataset.insert('customers_raw', [
      { customer_id: 1n, shop: ACME, email: 'Ada@Example.com' },
      { customer_id: 1n, shop: ACME, email: 'ada@work.example' },
      { customer_id: 1n, ...DELETED },
      { customer_id: 2n, shop: BOLT, email: 'ada@example.com' },
      ...others,
    ]);
    await dataset.run(readSql('customers_erase_customer.sql'), { email: 'ADA@example.com' });
    assert.deepEqual(dataset.rows('customers_raw'), others);
  });

  it('deletes them from the current table too, where they have another email by now', async () => {
    const dataset = await Dataset.from('customers_raw.sql', 'customers_latest.sql');
    await dataset.run(readSql('customers_merge.sql'));
    const other = { customer_id: 2n, shop: ACME, email: 'bob@example.com' };
    dataset.insert('customers_raw', [{ customer_id: 1n, shop: ACME, email: 'ada@example.com' }, other]);
    dataset.insert('customers_current', [{ customer_id: 1n, shop: ACME, email: 'ada@work.example' }, other]);
    await dataset.run(readSql('customers_erase_customer.sql'), { email: 'ada@example.com' });
    assert.deepEqual(dataset.rows('customers_current'), [other]);
  });
});
