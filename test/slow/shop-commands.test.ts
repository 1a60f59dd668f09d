import assert from 'node:assert/strict';
import { callCli } from '../support/commands.js';
import { folderOf } from '../support/folder.js';
import { failureOf, type Rig, startRig } from '../support/rig.js';

const queriesOf = ({ bigquery }: Rig) => bigquery.requests.filter(({ path }) => path.endsWith('/queries')).length;

describe('One worker for a folder', () => {
  it("runs each shop with its own credentials, and no shop's fault holds another back", async () => {
    const acme = await startRig({ worker: false });
    const beside = (seed: number, settings = {}) =>
      startRig({ worker: false, shopify: { seed }, settings: { ...acme.bigquery.env, ...settings } });
    const token = { SHOPIFY_CLIENT_ID: undefined, SHOPIFY_CLIENT_SECRET: undefined, SHOPIFY_ACCESS_TOKEN: 'revoked' };
    const [bolt, cork] = [await beside(2), await beside(3, token)];
    const [acmeIds, [bad]] = [acme.seed(3), bolt.seed(2)];
    acme.bigquery.options.rejectRow = ({ order_id }) =>
      order_id === bad ? { reason: 'invalid', message: 'shopify-bq schedule --remove' } : undefined;
    const folder = folderOf({ acme: acme.env, bolt: bolt.env, cork: cork.env, dune: { SHOPIFY_SHOP: 'dune' } });
    await folder.startWorker();
    await folder.cli('schedule');

    const synced = await folder.cli('sync', '--json');
    const typeOf = (shop: (typeof synced.json.shops)[number]) => (shop.error ?? shop.streams[0].error)?.type;
    assert.equal(synced.code, 2);
    assert.deepEqual(synced.json.shops.map(typeOf), [undefined, 'BigQueryInsertErrors', 'ShopifyAccess', 'Usage']);
    assert.deepEqual(await acme.storedIds(), acmeIds);
    assert.match(synced.stderr, /dune\.env[^]*3 of 4 shops did not pass: bolt, cork, dune/);
    assert.doesNotMatch(synced.stderr, /schedule --config/);
    for (const { shopify } of [acme, bolt]) {
      const sent = new Set(shopify.requests.flatMap(({ headers }) => headers['x-shopify-access-token'] ?? []));
      assert.deepEqual([...sent], shopify.issuedTokens);
    }

    const [, pasted = ''] = /shopify-bq (skip .*)/.exec(synced.stderr) ?? [];
    assert.equal((await callCli(pasted.split(' '))).code, 0, pasted);
    const { json } = await folder.cli('status', '--json');
    assert.deepEqual(
      json.shops.map(({ worker, streams }: (typeof json.shops)[number]) => [
        worker,
        streams?.[0].skipped.length,
        Boolean(streams?.[0].nextRun),
      ]),
      [
        [true, 0, true],
        [true, 1, true],
        [true, 0, true],
        [undefined, undefined, false],
      ],
    );
    const verified = await folder.cli('verify', '--shop', 'acme', '--json');
    assert.deepEqual([verified.code, verified.json.shops.length, verified.json.shops[0].compared], [0, 1, 3]);

    folder.write('dune', (await beside(4)).env);
    const unknown = (await folder.cli('sync', '--shop', 'dune', '--json')).json.shops[0].streams[0].error;
    assert.equal(unknown.type, 'UnknownShop');
    assert.match(unknown.message, /restart the workers/);
  });
});

describe('A shop with no cursor and no SYNC_START, on a table with rows', () => {
  const withRowOf = async (shop: (rig: Rig) => string) => {
    const rig = await startRig({ settings: { SYNC_START: undefined } });
    const fields = { order_id: '1', shop: shop(rig) || null };
    await fetch(
      `${rig.bigquery.url}/bigquery/v2/projects/sandbox-project/datasets/shopify/tables/orders_raw/insertAll`,
      {
        method: 'POST',
        body: JSON.stringify({ rows: [{ json: fields }] }),
      },
    );
    assert.deepEqual(await rig.storedIds(), ['1']);
    return rig;
  };

  it('starts if a query shows that all are of other shops, and asks only once', async () => {
    const rig = await withRowOf(() => 'other.myshopify.com');
    rig.bigquery.options.canRunJobs = false;
    const refused = await failureOf(rig.sync());
    assert.equal(refused.type, 'CursorMissing');
    assert.match(refused.message, /jobUser/);
    rig.bigquery.options.canRunJobs = true;
    const id = rig.orders.create();
    await rig.sync();
    const queries = queriesOf(rig);
    await rig.sync();
    assert.deepEqual([await rig.storedIds(), queriesOf(rig)], [[id, '1'], queries]);
  });

  it('is refused if a row is its own, or has a NULL shop', async () => {
    const rigs = [await withRowOf(({ config }) => config.shopify.shop), await withRowOf(() => '')];
    for (const { type } of await Promise.all(rigs.map((rig) => failureOf(rig.sync()))))
      assert.equal(type, 'CursorMissing');
  });
});
