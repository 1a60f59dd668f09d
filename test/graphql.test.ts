import assert from 'node:assert/strict';
import { parse } from 'lossless-json';
import { lineItems } from '../sandbox/index.js';
import { failureOf, isNextPage, isPage, startRig } from './support/rig.js';

const GRAPHQL = { SHOPIFY_API: 'graphql' };
const answer = (body: object) => ({ status: 200, body });
const itemsOf = (cell: unknown) => parse(String(cell)) as { id: unknown }[];
const NO_ORDERS = { orders: { nodes: [], pageInfo: { hasNextPage: false } } };

/** Everything that `part` has, `whole` has with the same type and value. */
function assertWithin(part: unknown, whole: unknown, path: string) {
  if (typeof part !== 'object' || part === null) return assert.equal(part, whole, path);
  if (Array.isArray(part)) assert.equal(part.length, (whole as unknown[]).length, path);
  for (const [key, value] of Object.entries(part))
    assertWithin(value, (whole as typeof part)[key as never], `${path}.${key}`);
}

describe('Reading orders through GraphQL', () => {
  it('gives the rows that REST gives, and a change of API keeps the cursor', async () => {
    const rig = await startRig();
    const ids = rig.seed(300);
    rig.orders.refund(ids[0]!, { at: Date.now() - 3_600_000 });
    rig.orders.create({ line_items: lineItems(499) }, { at: Date.now() - 3_600_000 });
    const { cursor } = await rig.sync();
    const fromRest = await rig.latest();
    await rig.stopWorker();
    await rig.startWorker(GRAPHQL);

    assert.equal((await rig.sync()).previousCursor, cursor);
    assert.equal((await rig.verify()).differences, 0);
    await rig.backfill({ from: { ageMs: 2 * 86_400_000 } });
    const fromGraphql = await rig.latest();
    assert.equal(fromGraphql.length, 301);
    for (const [index, { line_items, synced_at, ...scalars }] of fromGraphql.entries()) {
      const rest = fromRest[index]!;
      assert.notEqual(synced_at, rest.synced_at);
      assert.deepEqual({ ...rest, ...scalars }, rest);
      assertWithin(itemsOf(line_items), itemsOf(rest.line_items), `order ${scalars.order_id}`);
    }
    assert.equal(itemsOf(fromGraphql.at(-1)!.line_items).length, 499);
  });

  it('fails on a search warning, which means that the filter was ignored', async () => {
    const rig = await startRig({ settings: GRAPHQL });
    const extensions = { search: [{ warnings: [{ field: '09', message: 'Invalid search field' }] }] };
    rig.shopify.faults.add({ when: isPage, run: answer({ data: NO_ORDERS, extensions }) });
    assert.match((await failureOf(rig.sync())).message, /ignored the filter.*Invalid search field/);
  });

  it('never takes an error inside a 200 for success', async () => {
    const rig = await startRig({ settings: GRAPHQL });
    const permanent = { ShopifyAccess: { code: 'ACCESS_DENIED' }, ShopifyRequest: { code: 'undefinedField' } };
    for (const [type, extensions] of Object.entries(permanent)) {
      const errors = [{ message: 'No', path: ['orders'], extensions }];
      rig.shopify.faults.add({ when: isPage, run: answer({ data: NO_ORDERS, errors }) });
      assert.equal((await failureOf(rig.sync())).type, type);
    }
    const passing = [
      ...['THROTTLED', 'INTERNAL_SERVER_ERROR', 'MAX_COST_EXCEEDED'].map((code) => ({
        data: NO_ORDERS,
        errors: [{ extensions: { code } }],
      })),
      { data: NO_ORDERS, errors: [{ message: 'Timeout', path: ['orders'] }] },
      { data: { orders: null } },
      { data: { orders: { nodes: [] } } },
    ];
    for (const body of passing) {
      const id = rig.orders.create();
      rig.shopify.faults.add({ when: isPage, run: answer(body) });
      await rig.sync();
      assert.equal((await rig.storedIds()).at(-1), id, JSON.stringify(body));
    }
  });

  it('gives NULL and a warning for withheld emails, and asks for nothing that needs another scope', async () => {
    const rig = await startRig({
      settings: GRAPHQL,
      shopify: { emailAccess: false, scopes: ['read_orders', 'read_all_orders'] },
    });
    rig.seed(3);
    assert.match((await rig.sync()).warnings.join(), /withholds emails/);
    assert.deepEqual(
      (await rig.latest()).map((row) => row.customer_email),
      [null, null, null],
    );
    assert.doesNotMatch(rig.shopify.requests.find(isPage)!.graphql!.query, /\b(?:customer|product|variant) \{/);
  });

  it('keeps to the limit by query cost, and starts again after a refused cursor', async () => {
    const rig = await startRig({ settings: GRAPHQL, shopify: { plan: 'standard' } });
    const ids = rig.seed(2000);
    rig.shopify.faults.add({ when: isNextPage, run: () => rig.shopify.expireLinks() });
    await rig.sync();
    assert.deepEqual([...new Set(await rig.storedIds())], ids);
    assert.ok(rig.shopify.stats.graphqlCost > 2000, 'the bucket was never exhausted');
    assert.equal(rig.shopify.stats.throttled, 0);
  });

  it('reads an order again if it changes between two pages of its line items', async () => {
    const rig = await startRig({ settings: GRAPHQL });
    const id = rig.orders.create({ line_items: lineItems(30) }, { at: Date.now() - 3_600_000 });
    const line_items = lineItems(20);
    rig.shopify.faults.add({
      when: isNextPage,
      run: () => rig.orders.edit(id, { line_items }, { at: Date.now() - 60_000 }),
    });
    await rig.sync();
    const stored = (await rig.bigquery.rows()).map((row) => itemsOf(row.line_items).map((item) => String(item.id)));
    assert.deepEqual(stored, [line_items.map((item) => String(item.id))]);
  });
});
