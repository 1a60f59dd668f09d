import assert from 'node:assert/strict';
import { type LoggedRequest, startSandbox } from '../sandbox/index.js';
import { readRange } from '../src/commands/range.js';
import { loadConfig } from '../src/config/index.js';
import { iso } from '../src/core/instants.js';
import type { ObjectName } from '../src/core/job.js';
import type { PageRequest, RawPage } from '../src/core/reader.js';
import { OBJECTS } from '../src/objects/index.js';
import { mapPage } from '../src/objects/model/rows.js';
import { createShopify } from '../src/shopify/index.js';
import { afterTest } from './support/cleanup.js';

async function openShop(object: ObjectName, SHOPIFY_API = 'graphql') {
  const { shopify, env, stop } = await startSandbox({ shopify: { plan: 'unlimited' } });
  afterTest(stop);
  const config = loadConfig({ ...env, SHOPIFY_API });
  const definition = OBJECTS[object];
  const reader = createShopify(config.shopify).readerOf(definition);
  const range = { field: 'updated_at', from: iso(0), to: '2100-01-01T00:00:00Z' } as const;
  const ask = (request: Partial<PageRequest> = {}) =>
    reader.page({ selection: range, token: null, limit: 250, scopes: [], ...request }, {});
  async function read(request?: Partial<PageRequest>) {
    const page = (await ask(request)) as RawPage;
    const origin = { definition, shop: 'acme', fetchedAt: iso(0), api: page.api, skipped: [] };
    return { ...page, rows: mapPage(page.body.toString(), origin).map(({ row }) => row) };
  }
  return { shopify, config, ask, read, count: async () => (await reader.count(range, {})).count };
}

const NAMES = ['firstName', 'lastName'];
const denial = (field: string, path?: unknown[]) => ({
  message: `This app is not approved to use the ${field} field.`,
  extensions: { code: 'ACCESS_DENIED' },
  path,
});
const listOf = (node: object, errors?: object[]) => ({
  status: 200,
  body: { data: { customers: { nodes: [node], pageInfo: { hasNextPage: false } } }, errors },
});

describe('A field that Shopify withholds', () => {
  const nulls = { firstName: null, lastName: null };
  const pathOf = (field: string) => ['customers', 'nodes', 0, field];
  const ways: Record<string, (node: object, asked: string[]) => ReturnType<typeof listOf> | object | undefined> = {
    'is absent': (node) => listOf({ ...node, firstName: undefined, lastName: undefined }),
    'is null with an error': (node) =>
      listOf(
        { ...node, ...nulls },
        NAMES.map((name) => denial(name, pathOf(name))),
      ),
    'is null with an error that has no code': (node) =>
      listOf(
        { ...node, ...nulls },
        NAMES.map((name) => ({ message: 'No', path: pathOf(name) })),
      ),
    'gets the whole query denied': (_, [name]) =>
      name ? { status: 200, body: { errors: [denial(name)] } } : undefined,
  };
  for (const [way, reply] of Object.entries(ways)) {
    it(`is NULL, with a warning, when it ${way}`, async () => {
      const { shopify, read } = await openShop('customers');
      shopify.customers.create({ email: 'a@example.com', first_name: 'Ada', last_name: 'King' });
      const whole = await read();
      assert.deepEqual([whole.withheld, whole.rows[0]!.first_name], [[], 'Ada']);
      const [node] = JSON.parse(whole.body.toString()).customers;
      const asked = ({ graphql }: LoggedRequest) => NAMES.filter((name) => graphql!.query.includes(name));
      shopify.faults.add({ times: Infinity, run: (request) => reply(node, asked(request)) as undefined });

      const { rows, withheld, warnings } = await read();
      assert.deepEqual(rows, [{ ...whole.rows[0], first_name: null, last_name: null }]);
      assert.deepEqual(withheld, ['first_name', 'last_name']);
      assert.match(warnings.join(), /withholds first_name.*withholds last_name/);
    });
  }

  it('never makes a record that was asked for by id look deleted', async () => {
    const { shopify, read } = await openShop('customers');
    const id = shopify.customers.create();
    const body = { data: { nodes: [null] }, errors: [denial('firstName', ['nodes', 0, 'firstName'])] };
    shopify.faults.add({ when: ({ graphql }) => Boolean(graphql), run: { status: 200, body } });
    const { versions, withheld } = await read({ selection: { ids: [id] } });
    assert.deepEqual([versions.map((version) => version.id), withheld], [[id], ['first_name']]);
  });

  it('is not one that failed to load, nor one that is not personal', async () => {
    const { shopify, read } = await openShop('customers');
    const faults = [
      [{ message: 'Timeout', path: pathOf('firstName') }, 'ShopifyUnavailable'],
      [denial('state', pathOf('state')), 'ShopifyAccess'],
    ] as const;
    for (const [error, code] of faults) {
      shopify.faults.add({
        when: ({ graphql }) => Boolean(graphql),
        run: listOf({ firstName: null, state: null }, [error]),
      });
      await assert.rejects(read(), { code });
    }
  });

  it('is named by its column on REST too, whether it is absent or denied', async () => {
    const { shopify, read } = await openShop('orders', 'rest');
    shopify.orders.create({ email: 'a@example.com' });
    const run = { status: 403, body: { errors: '[API] This action requires merchant approval for email.' } };
    shopify.faults.add({ when: ({ query }) => /\bemail\b/.test(query.fields ?? ''), run });
    const denied = await read();
    shopify.options.emailAccess = false;
    for (const { withheld, rows } of [denied, await read()])
      assert.deepEqual([withheld, rows[0]!.customer_email], [['customer_email'], null]);
  });
});

describe('A reader', () => {
  it('lists and counts products of all four statuses', async () => {
    const { shopify, read, count } = await openShop('products');
    const statuses = ['active', 'archived', 'draft', 'unlisted'];
    for (const status of statuses) shopify.products.create({ status });
    assert.deepEqual((await read()).rows.map(({ status }) => status).sort(), statuses);
    assert.equal(await count(), 4);
  });

  for (const api of ['rest', 'graphql']) {
    it(`asks for a smaller page after a reply over the size limit, and knows the shop's time zone, on ${api}`, async () => {
      const { shopify, config, ask } = await openShop('orders', api);
      const when = ({ path }: LoggedRequest) => path.includes('/api/');
      shopify.faults.add({ when, times: 2, run: { status: 200, body: ' '.repeat(32_000_001) } });
      assert.equal(await ask(), 'too-costly');
      await assert.rejects(ask({ limit: 1 }), /over the limit of 32 MB/);

      const { from } = await readRange({ from: '2025-03-01', timezone: 'shop' }, () => config);
      assert.equal(from.at, '2025-03-01T05:00:00Z');
    });
  }
});
