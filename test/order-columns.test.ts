import assert from 'node:assert/strict';
import { startShopify } from '../sandbox/index.js';
import { readSql } from '../src/bigquery/sql-files.js';
import { loadConfig } from '../src/config/index.js';
import type { RawPage } from '../src/core/reader.js';
import { OBJECTS } from '../src/objects/index.js';
import { pickColumns } from '../src/objects/model/rows.js';
import { createShopify } from '../src/shopify/index.js';
import { readRows, tradeAtRandom } from './support/books.js';
import { afterTest } from './support/cleanup.js';
import { isPage, startRig, TEN_COLUMNS } from './support/rig.js';

const OPTIONAL = Object.keys(OBJECTS.orders.columns).filter(
  (name) => OBJECTS.orders.columns[name]!.need === 'optional',
);

describe('The optional columns of orders', () => {
  it('hold the same on REST and GraphQL', async () => {
    const shopify = await startShopify({ plan: 'unlimited', currency: 'EUR' });
    afterTest(shopify.stop);
    tradeAtRandom(shopify, 20, 1);
    const german = shopify.orders.place({
      taxesIncluded: true,
      items: [{ price: '119', taxRate: 0.19 }],
      shipping: { price: '4.90', taxRate: 0.19 },
      fields: {
        processed_at: '2026-11-02T10:00:00+01:00',
        customer: { id: 9007199254740993n },
        tags: 'vip,  Black Friday, b2b',
        shipping_address: { country_code: 'DE', province_code: null },
        presentment_currency: 'JPY',
        total_price_set: { presentment_money: { amount: '20100', currency_code: 'JPY' } },
        discount_codes: [{ code: 'ZEHN' }, { code: 'FREI' }],
        payment_gateway_names: ['paypal', 'gift_card'],
      },
    });
    const bare = shopify.orders.create({ customer: null, shipping_address: undefined, tags: '', source_name: null });
    const read = async (SHOPIFY_API: string, ids: string[]) =>
      (await readRows(shopify, 'orders', ids, { SHOPIFY_API }))
        .sort((first, second) => Number(first.order_id) - Number(second.order_id))
        .map((row) => pickColumns(row, OPTIONAL));

    assert.deepEqual(await read('graphql', shopify.orders.ids()), await read('rest', shopify.orders.ids()));
    const [row, empty] = await read('rest', [german, bare]);
    assert.deepEqual(row, {
      processed_at: '2026-11-02T09:00:00Z',
      customer_id: '9007199254740993',
      tags: '["Black Friday","b2b","vip"]',
      source_name: 'web',
      shipping_country: 'DE',
      shipping_province: null,
      taxes_included: true,
      total_shipping: '4.90',
      presentment_currency: 'JPY',
      presentment_total: '20100',
      discount_codes: '["FREI","ZEHN"]',
      payment_gateways: '["gift_card","paypal"]',
      extra: null,
    });
    assert.deepEqual([empty!.customer_id, empty!.shipping_country, empty!.tags], [null, null, '[]']);
  });

  it('are asked for only once the table has them, and a backfill fills earlier rows', async () => {
    const rig = await startRig({ ddl: TEN_COLUMNS });
    rig.seed(3);
    await rig.sync();
    const asked = () => rig.shopify.requests.findLast(isPage)!.query.fields!.split(',').sort();
    assert.deepEqual(asked(), [
      ...['cancelled_at', 'created_at', 'currency', 'current_total_price', 'customer', 'email', 'financial_status'],
      ...['fulfillment_status', 'id', 'line_items', 'name', 'subtotal_price', 'test', 'total_discounts'],
      ...['total_price', 'total_tax', 'updated_at'],
    ]);

    await rig.bigquery.execute(
      readSql('orders_upgrade', rig.config.table) + readSql('orders_latest', rig.config.table),
    );
    await rig.backfill({ from: { ageMs: 2 * 86_400_000 } });
    assert.ok(asked().includes('shipping_address'));
    const rows = await rig.bigquery.execute('SELECT shipping_country FROM `shopify.orders_latest`');
    assert.match(rows.map((row) => row.shipping_country).join(), /^(US|CA),(US|CA),(US|CA)$/);
  });

  it("leave a user's own column of the same name and another type alone, and doctor names it", async () => {
    const ddl = TEN_COLUMNS.replace(/\)$/, ', tags STRING, margin NUMERIC, source_name STRING)');
    const rig = await startRig({ ddl });
    rig.orders.create({ tags: 'vip', source_name: 'pos' }, { at: Date.now() - 60_000 });
    assert.deepEqual((await rig.sync()).warnings, []);
    const [row] = await rig.bigquery.rows();
    assert.deepEqual([row!.tags, row!.source_name], [null, 'pos']);
    assert.match((await rig.cli('doctor')).stdout, /does not fill .*tags \(it would, as a nullable JSON\), margin\./);
  });

  it('bring no name or street into Temporal under SYNC_OMIT_EMAIL', async () => {
    const shopify = await startShopify({ plan: 'unlimited' });
    afterTest(shopify.stop);
    const ids = [
      shopify.orders.create({ shipping_address: { name: 'Ada', address1: 'Mill Lane', country_code: 'GB' } }),
    ];
    const options = loadConfig({ ...shopify.env, BIGQUERY_PROJECT: 'unused', SYNC_OMIT_EMAIL: 'true' }).shopify;
    const request = { selection: { ids }, token: null, limit: 1, scopes: shopify.options.scopes, columns: OPTIONAL };
    const page = await createShopify(options).readerOf(OBJECTS.orders).page(request, {});
    const [order] = JSON.parse((page as RawPage).body.toString()).orders;
    assert.deepEqual([order.shipping_address, order.customer], [{ country_code: 'GB' }, undefined]);
  });

  it('are NULL, with a warning, where their scope is missing', async () => {
    const rig = await startRig({ shopify: { scopes: ['read_orders', 'read_all_orders'] } });
    rig.orders.create({ customer: { id: 7 } }, { at: Date.now() - 60_000 });
    assert.match((await rig.sync()).warnings.join(), /lacks read_customers, so customer_id is NULL/);
    assert.equal((await rig.latest())[0]!.customer_id, null);
  });
});
