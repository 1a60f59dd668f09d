import assert from 'node:assert/strict';
import { deleteShop, eraseStored, findKeys, type StoredTable } from '../../src/bigquery/erasure/stored.js';
import { emailKey } from '../../src/objects/erasure/keys.js';
import { orders } from '../../src/objects/orders.js';
import { ACME, BIG_ID, BOLT, order, tenColumnOrder, withOrders, withTenColumnOrders } from './fixtures.js';
import { Dataset } from './harness.js';
import type { Row } from './values.js';

type Parameter = {
  name: string;
  parameterType: { arrayType?: { type: string } };
  parameterValue: { value?: string; arrayValues?: { value: string }[] };
};

/** The table, behind a client that runs the product's queries on ZetaSQL. */
function storedIn(dataset: Dataset): StoredTable {
  let rows: Row[] = [];
  async function request({ body }: { body?: { query: string; queryParameters: Parameter[] } }) {
    if (!body) {
      const fields = Object.keys(rows[0]!).map((name) => ({ name, type: 'STRING' }));
      return {
        schema: { fields },
        rows: rows.map((row) => ({ f: Object.values(row).map((v) => ({ v: v === null ? null : String(v) })) })),
      };
    }
    const filled = body.queryParameters.reduce(
      (sql, { name, parameterType, parameterValue: { value, arrayValues } }) => {
        const items = arrayValues?.map((item) =>
          parameterType.arrayType?.type === 'INT64' ? item.value : `'${item.value}'`,
        );
        return sql.replaceAll(`@${name}`, items ? `[${items.join()}]` : `'${value}'`);
      },
      body.query,
    );
    const statements = filled.split(';\n');
    for (const statement of statements.slice(0, -1)) await dataset.modify(statement, {});
    rows = await dataset.query(statements.at(-1)!);
    return { jobComplete: true, jobReference: { jobId: 'job' }, totalRows: rows.length, totalBytesProcessed: 0 };
  }
  const table = { project: 'your-project', dataset: 'shopify', table: 'orders_raw' };
  const columns = dataset.columns('orders_raw').map(({ name }) => name);
  return { bigquery: { request } as never, table, shop: ACME, definition: orders, columns };
}

describe("An erasure's statements", () => {
  const properties = '"properties":[{"name":"Engraving","value":"Ada Lovelace"}]';
  const line_items = `[{"id":${BIG_ID},"price":"1.005",${properties}},{"id":2},{"id":1,${properties},"quantity":3}]`;
  const erased = {
    customer_email: null,
    line_items: `[{"id":${BIG_ID},"price":"1.005"},{"id":2},{"id":1,"quantity":3}]`,
  };

  for (const [table, create, row] of [
    ['full', withOrders, order],
    ['ten-column', withTenColumnOrders, tenColumnOrder],
  ] as const) {
    it(`find an order by the hash of its email, and erase each of its versions, in a ${table} table`, async () => {
      const other = row(3n, { line_items, customer_email: 'bob@example.com' });
      const dataset = await create([
        row(1n, { line_items, customer_email: ' Ada@Example.com' }),
        row(1n, { line_items, customer_email: null }),
        row(1n, { line_items: null, customer_email: 'ada@work.example' }),
        other,
      ]);
      const key = emailKey(ACME, 'ada@example.com');
      assert.deepEqual(await findKeys(storedIn(dataset), [key]), [['order_id:1', key]]);
      assert.equal(await eraseStored(storedIn(dataset), ['1']), 3);
      assert.deepEqual(dataset.rows('orders_raw'), [
        row(1n, erased),
        row(1n, erased),
        row(1n, { ...erased, line_items: null }),
        other,
      ]);
      assert.equal(await eraseStored(storedIn(dataset), ['1']), 0);
    });
  }

  it("leave another shop's rows alone", async () => {
    const other = order(1n, { shop: BOLT, line_items });
    const dataset = await withOrders([order(1n, { line_items }), other]);
    assert.equal(await eraseStored(storedIn(dataset), ['1']), 1);
    assert.equal(await deleteShop(storedIn(dataset)), 1);
    assert.deepEqual(dataset.rows('orders_raw'), [other]);
  });

  it('have a record whose first two columns are the shop and the key, since it is read by position', async () => {
    const columns = (await Dataset.from('erasures.sql')).columns('erasures');
    assert.deepEqual(
      columns.map(({ name }) => name),
      ['shop', 'erased_key', 'erased_at'],
    );
  });
});
