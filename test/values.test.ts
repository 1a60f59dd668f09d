import assert from 'node:assert/strict';
import { LosslessNumber, parse } from 'lossless-json';
import { lineItems } from '../sandbox/index.js';
import { columnTypes } from '../src/objects/model/definition.js';
import { OBJECTS } from '../src/objects/index.js';
import { mapPage } from '../src/objects/model/rows.js';
import { sameContent } from '../src/objects/verify/same-content.js';
import { readRows } from './support/books.js';
import { failureOf, startRig } from './support/rig.js';
import { startUnlimitedShop } from './support/shop.js';

const ORDER = {
  id: 1,
  created_at: '2026-03-08T01:59:59-05:00',
  updated_at: '2026-03-08T03:00:00-04:00',
  total_price: '1.00',
  line_items: [],
};
const source = {
  definition: OBJECTS.orders,
  shop: 'acme.myshopify.com',
  fetchedAt: '2026-04-01T00:00:00Z',
  api: 'rest' as const,
  skipped: [],
};
const rowOf = (fields: object) => mapPage(JSON.stringify({ orders: [{ ...ORDER, ...fields }] }), source)[0]!.row;

describe('The values of a row', () => {
  it('reach BigQuery exactly: ids past 2^53, money, and whatever a shopper typed', async () => {
    const rig = await startRig();
    const typed = '{{projectId}} "quoted" \\ud800 \n 🎁 \u0000 <b>';
    const line_items = lineItems(1, () => ({
      id: new LosslessNumber('9223372036854775807'),
      properties: { nested: { rate: new LosslessNumber('0.04547'), typed }, broken: 'a\ud800b' },
    }));
    const total_price = '12345678901234567890.123';
    rig.orders.create({ id: new LosslessNumber('9007199254740993'), total_price, subtotal_price: null, line_items });
    await rig.sync();

    const [row] = await rig.bigquery.query(`SELECT order_id, total::TEXT AS total, subtotal,
      json_type(line_items) AS kind, line_items::TEXT AS items FROM shopify.orders_raw`);
    const { items, ...scalars } = row!;
    assert.deepEqual(scalars, {
      order_id: '9007199254740993',
      total: `${total_price}000000`,
      subtotal: null,
      kind: 'ARRAY',
    });
    const [item] = parse(String(items)) as { id: unknown; properties: unknown }[];
    assert.equal(String(item!.id), '9223372036854775807');
    assert.deepEqual(item!.properties, { nested: { rate: new LosslessNumber('0.04547'), typed }, broken: 'a\uFFFDb' });
  });

  it('take the email from the order, else the customer, with blank as missing', () => {
    const customer = { email: 'customer@example.com' };
    assert.equal(rowOf({ email: 'order@example.com', customer }).customer_email, 'order@example.com');
    for (const email of ['', ' ', null, undefined]) {
      assert.equal(rowOf({ email, customer }).customer_email, customer.email);
      for (const other of [null, undefined, { email }])
        assert.equal(rowOf({ email, customer: other }).customer_email, null);
    }
  });

  it('keep nulls and unknown statuses, and give times in UTC', () => {
    const row = rowOf({ financial_status: 'brand_new', fulfillment_status: null, total_price: '23600' });
    assert.deepEqual(
      [row.financial_status, row.fulfillment_status, row.total, row.created_at, row.updated_at],
      ['brand_new', null, '23600', '2026-03-08T06:59:59Z', '2026-03-08T07:00:00Z'],
    );
  });

  it('say that an order which is cancelled or refunded before it ships has not shipped, on both APIs', async () => {
    const shopify = await startUnlimitedShop();
    const ends = [{ cancelled_at: '2026-11-01T00:00:00Z' }, { cancelled_at: null, financial_status: 'refunded' }];
    const ids = ends.map((end) => shopify.orders.create({ ...end, fulfillment_status: null }));
    for (const SHOPIFY_API of ['rest', 'graphql']) {
      const rows = await readRows(shopify, 'orders', ids, { SHOPIFY_API });
      assert.deepEqual(
        rows.map((row) => row.fulfillment_status),
        [null, null],
      );
    }
  });

  it('are the same to verify where only GraphQL has a word for the fulfilment status', async () => {
    const shopify = await startUnlimitedShop();
    const id = shopify.orders.create({ cancelled_at: null, financial_status: 'paid' });
    const read = async (SHOPIFY_API: string, fulfillment_status: string | null, graphql_status?: string) => {
      shopify.orders.edit(id, { fulfillment_status, graphql_status }, { at: Date.parse(ORDER.updated_at) });
      return (await readRows(shopify, 'orders', [id], { SHOPIFY_API }))[0]!;
    };
    const columns = Object.entries(columnTypes(OBJECTS.orders)).filter(([name]) => name !== 'synced_at');
    const others = [
      [await read('rest', null), true],
      [await read('rest', 'partial'), true],
      [await read('rest', 'fulfilled'), false],
      [await read('graphql', null), false],
    ] as const;
    for (const status of ['in_progress', 'on_hold', 'pending_fulfillment', 'request_declined', 'scheduled']) {
      const row = await read('graphql', null, status);
      assert.equal(row.fulfillment_status, status);
      for (const [other, same] of others)
        assert.deepEqual([sameContent(row, other, columns), sameContent(other, row, columns)], [same, same]);
    }
  });

  it("hold all of a variant's barcodes, in the versions that have them", async () => {
    const shopify = await startUnlimitedShop();
    const barcodes = Array.from({ length: 20 }, (_, index) => ({ type: index ? null : 'EAN', value: `B${index}` }));
    const id = shopify.products.create({ variants: [{ barcodes }, {}] });
    const read = async (SHOPIFY_API_VERSION: string) => {
      const [row] = await readRows(shopify, 'products', [id], { SHOPIFY_API_VERSION });
      return JSON.parse(String(row!.variants)).map((variant: Record<string, unknown>) => [
        variant.barcode,
        variant.barcodes,
      ]);
    };
    assert.deepEqual(await read('2026-10'), [
      ['B0', [{ type: 'ean', value: 'B0' }, ...barcodes.slice(1)]],
      [null, []],
    ]);
    assert.deepEqual(await read('2026-07'), [
      ['B0', undefined],
      [null, undefined],
    ]);
  });

  it('are refused by field when they are not what Shopify promises', () => {
    const bad = {
      total_price: ['1,00', '', 'NaN', '1e5', '0.1234567891', true, undefined],
      created_at: ['2026-03-08T01:59:59', '2026-02-30T00:00:00Z', null, 5],
      line_items: [null, {}, undefined],
      currency: [840],
      test: ['no'],
    };
    for (const [field, values] of Object.entries(bad)) {
      for (const value of values)
        assert.throws(() => rowOf({ [field]: value }), new RegExp(`order 1: its field ${field} `));
    }
    for (const id of ['', -1, 1.5, '1,2', null]) assert.throws(() => rowOf({ id }), /field id/);
  });

  it('fail the run if they cannot be mapped, naming the order and the field but not the value', async () => {
    const rig = await startRig();
    const { cursor } = await rig.sync();
    const id = rig.orders.create({ total_price: 'twelve' });
    const { type, message } = await failureOf(rig.sync());

    assert.equal(type, 'UnmappableRecord');
    assert.match(message, new RegExp(`order ${id}: its field total_price`));
    assert.doesNotMatch(message, /twelve/);
    assert.equal(await rig.cursor(), cursor);
  });
});
