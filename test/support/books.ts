import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Big from 'big.js';
import fc from 'fast-check';
import type { ShopifySandbox } from '../../sandbox/index.js';
import type { Amendment } from '../../sandbox/shopify/amendments.js';
import type { Item } from '../../sandbox/shopify/purchases.js';
import { loadConfig } from '../../src/config/index.js';
import type { ObjectName } from '../../src/core/job.js';
import { OBJECTS } from '../../src/objects/index.js';
import { mapPage } from '../../src/objects/model/rows.js';
import { createShopify } from '../../src/shopify/index.js';
import { afterTest } from './cleanup.js';

/** A file for SYNC_EXTRA_FIELDS. */
export function fragmentsFile(content: string | Buffer) {
  const folder = mkdtempSync(join(tmpdir(), 'extra-'));
  afterTest(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'extra.graphql'), content);
  return join(folder, 'extra.graphql');
}

/** Some records as the product reads and maps them, with every column and without Temporal. */
export async function readRows(shopify: ShopifySandbox, object: ObjectName, ids: string[], settings = {}) {
  const options = loadConfig({ ...shopify.env, BIGQUERY_PROJECT: 'unused', ...settings }).shopify;
  const definition = OBJECTS[object];
  const asked = { scopes: shopify.options.scopes, columns: Object.keys(definition.columns) };
  const reader = createShopify(options).readerOf(definition);
  const page = await reader.page({ selection: { ids }, token: null, limit: 250, ...asked }, {});
  assert.ok(typeof page === 'object');
  const origin = { definition, shop: options.shop, fetchedAt: new Date().toISOString(), api: page.api, skipped: [] };
  const visibility = { ...asked, omitEmail: options.omitEmail };
  return mapPage(page.body.toString(), { ...origin, visibility }).map(({ row }) => row);
}

/** Orders of every kind from the last 20 days, refunded, edited and exchanged at random. */
export function tradeAtRandom({ orders, now }: ShopifySandbox, count: number, seed: number) {
  const dice = fc.sample(fc.noBias(fc.nat()), { numRuns: count * 100, seed });
  const roll = (sides: number) => dice.pop()! % sides;
  const choose = <Value>(...values: Value[]) => values[roll(values.length)]!;
  const startMs = now() - 20 * 86_400_000;
  orders.seed(count, (index) => startMs + index * 1000);

  for (const generated of orders.ids()) {
    let at = startMs + roll(10 * 86_400) * 1000;
    const [currency, unit] = choose(['USD', 0.01] as const, ['JPY', 1] as const, ['KWD', 0.001] as const);
    const amount = (sides: number, least = 1) => String(Big(least + roll(sides)).times(unit));
    const goods = (): Item => ({
      sku: choose('TEE', 'MUG'),
      quantity: 1 + roll(3),
      price: amount(9000, 1000),
      discount: choose(undefined, amount(500)),
      taxRate: choose(0, 0.07, 0.19),
      duty: choose(undefined, undefined, amount(300)),
    });
    const apart = (): Item[] =>
      choose([], [], [{ kind: choose('tip' as const, 'gift card' as const), price: amount(900) }]);
    const shipping = { price: amount(900), taxRate: choose(0, 0.19) };
    const purchase = { currency, taxesIncluded: roll(2) === 0, items: [goods(), goods(), ...apart()], shipping };
    const placed = orders.place(purchase, { at });

    const remove = (line: number) => [{ line, units: 1 }];
    const amendments: Amendment[] = [
      { reason: 'REFUND', remove: remove(0), refundShipping: roll(2) === 0 },
      { reason: 'ORDER_EDIT', add: [goods()] },
      { reason: 'RETURN', remove: remove(1), add: [goods()], charges: [{ lineType: 'FEE', total: amount(200) }] },
      { reason: 'ORDER_EDIT', charges: [{ lineType: 'UNKNOWN', total: amount(200, 200) }], goodwill: amount(200) },
    ];
    for (const amendment of amendments.filter(() => roll(3) === 0)) {
      orders.amend(placed, amendment, { at: (at += roll(2 * 86_400) * 1000) });
    }
    if (roll(3) === 0) orders.refund(generated, { at });
  }
}
