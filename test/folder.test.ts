import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRegistry } from '../src/activities/runtime/registry.js';
import type { Shop } from '../src/activities/runtime/shop.js';
import { readFolder } from '../src/config/folder.js';
import { loadConfig } from '../src/config/index.js';
import { shopKeyOf, streamOf, taskQueueOf } from '../src/config/streams.js';
import { excerpt } from '../src/core/redact.js';
import { command, render } from '../src/core/message.js';
import { callCli } from './support/commands.js';
import { folderOf } from './support/folder.js';
import { scratchFolder, type Settings } from './support/processes.js';

const shop = (name: string, more: Settings = {}) => ({
  SHOPIFY_SHOP: name,
  SHOPIFY_ACCESS_TOKEN: `token-of-${name}`,
  BIGQUERY_PROJECT: 'data',
  ...more,
});
const read = (path: string, variables: Settings = {}, folder = scratchFolder()) =>
  readFolder(path, { variables, folder });

describe('A folder of shops', () => {
  it("puts a shop's file over the environment, that over the folder's .env, and that over the working folder's", () => {
    const working = folderOf({ '': { SYNC_CRON: '1 * * * *', BIGQUERY_DATASET: 'a', BIGQUERY_TABLE: 'a' } });
    const { path } = folderOf({
      '': { BIGQUERY_DATASET: 'b', BIGQUERY_TABLE: 'b' },
      acme: shop('acme', { SYNC_LOG_LEVEL: 'warn' }),
      '._acme': { SYNC_NONSENSE: '1' },
    });
    const variables = { BIGQUERY_TABLE: 'c', BIGQUERY_PROJECT: 'c', SHOPIFY_SHOP: 'c', SYNC_LOG_LEVEL: 'debug' };
    const [file, ...others] = read(path, variables, working.path);
    const { cron, table, shopify, logLevel } = file!.config!;
    assert.deepEqual(others, []);
    assert.deepEqual(table, { project: 'data', dataset: 'b', table: 'c' });
    assert.deepEqual([cron, shopify.shop, logLevel], ['1 * * * *', 'acme.myshopify.com', 'debug']);
  });

  it("shares an app's credentials, and never those of a shop", () => {
    const app = { SHOPIFY_CLIENT_ID: 'id', SHOPIFY_CLIENT_SECRET: 'secret' };
    const bare = { SHOPIFY_ACCESS_TOKEN: undefined };
    const { path } = folderOf({
      acme: shop('acme'),
      bolt: shop('bolt', bare),
      cork: shop('cork', { ...bare, SHOPIFY_CLIENT_ID: 'own' }),
    });
    const credentials = (shared: Settings) => read(path, shared).map(({ config }) => config?.shopify.credentials);
    const own = { accessToken: 'token-of-acme' };
    assert.deepEqual(credentials(app), [own, { clientId: 'id', clientSecret: 'secret' }, undefined]);
    assert.deepEqual(credentials({ ...app, SHOPIFY_SHOP: 'dune' }), [own, undefined, undefined]);
    assert.deepEqual(credentials({ SHOPIFY_ACCESS_TOKEN: 'stray' }), [own, undefined, undefined]);
  });

  it('names a faulty file, and keeps the others', () => {
    const { path } = folderOf({ acme: shop('acme', { SYNC_CRON: 'hourly' }), bolt: shop('bolt') });
    const [acme, bolt] = read(path);
    assert.match(acme!.fault!.message, /acme\.env.*\n {2}SYNC_CRON/);
    assert.equal(bolt!.config!.shopify.shop, 'bolt.myshopify.com');
  });

  it('takes no filter from a single-shop .env, and names such settings if they were moved into the folder unchanged', () => {
    const lone = shop('dune', { SYNC_FILTER: 'financial_status:paid', SYNC_CRON: '5 * * * *' });
    const [acme, unnamed] = read(folderOf({ '': lone, acme: shop('acme') }).path);
    assert.deepEqual([streamOf(acme!.config!, 'orders').filter, acme!.config!.cron], [undefined, '5 * * * *']);
    assert.match(unnamed!.fault!.message, /names a shop, which is not synced\. Rename it/);
    assert.equal(read(folderOf({ '': lone, dune: shop('dune') }).path).length, 1);
  });

  it('knows where to send the alert for a file that cannot be read', () => {
    const { path } = folderOf({ '': { SYNC_ALERT_WEBHOOK: 'https://example.com/hook' }, acme: shop('acme') });
    symlinkSync(join(path, 'nowhere'), join(path, 'bolt.env'));
    const { fault, environment } = read(path)[1]!;
    assert.deepEqual([fault?.code, environment.SYNC_ALERT_WEBHOOK], ['Usage', 'https://example.com/hook']);
  });

  it('refuses two files for one shop and table, files that disagree on the worker, and no file', () => {
    const refuses = (shops: Record<string, Settings>, message: RegExp) =>
      assert.throws(() => read(folderOf(shops).path), { code: 'Usage', message });
    refuses({ a: shop('acme'), b: shop('https://ACME.myshopify.com') }, /a\.env and b\.env are both for acme/);
    const products = { SYNC_OBJECTS: 'orders,products' };
    refuses({ a: shop('acme', products), b: shop('acme', { ...products, BIGQUERY_TABLE: 'b' }) }, /products_raw/);
    refuses({ a: shop('acme', { TEMPORAL_NAMESPACE: 'x' }), b: shop('bolt') }, /TEMPORAL_NAMESPACE: Differs.*a\.env/);
    refuses({ a: shop('acme', { AWS_SECRET_ACCESS_KEY: 'x' }), b: shop('bolt') }, /AWS_SECRET_ACCESS_KEY: Differs/);
    refuses({}, /holds no shop/);
    assert.equal(read(folderOf({ a: shop('acme'), b: shop('acme', { BIGQUERY_DATASET: 'b' }) }).path).length, 2);
  });

  it("has one task queue, which a folder of the same name does not share, and keeps each shop's ids", () => {
    const [first, second] = [1, 2].map(() => {
      const path = join(scratchFolder(), 'shops');
      mkdirSync(path);
      return folderOf({ acme: shop('acme'), bolt: shop('bolt') }, path).path;
    }) as [string, string];
    const queues = (path: string, shared?: Settings) => read(path, shared).map(({ config }) => taskQueueOf(config!));
    assert.equal(new Set(queues(first)).size, 1);
    assert.deepEqual(queues(`${first}/`), queues(first));
    assert.notDeepEqual(queues(first), queues(second));
    assert.deepEqual(queues(first, { SYNC_GROUP: 'eu' }), queues(second, { SYNC_GROUP: 'eu' }));
    const ids = [read(first)[0]!.config!, loadConfig(shop('acme'))].map((each) =>
      streamOf(each, 'orders').id('cursor'),
    );
    assert.equal(ids[0], ids[1]);
  });

  it('gives a job the shop that it names, or none', () => {
    const { path } = folderOf({ acme: shop('acme'), bolt: shop('bolt') });
    const [acme, bolt] = read(path).map(({ config }) => ({ config })) as unknown as [Shop, Shop];
    const lone = { config: loadConfig(shop('cork')) } as Shop;
    assert.equal(createRegistry([acme, bolt])(shopKeyOf(bolt.config)), bolt);
    assert.equal(createRegistry([lone])(undefined), lone);
    const unknown = { type: 'UnknownShop', nonRetryable: true };
    assert.throws(() => createRegistry([acme])(undefined), unknown);
    for (const other of [acme, lone]) assert.throws(() => createRegistry([other])(shopKeyOf(bolt.config)), unknown);
  });

  it('takes --shop by file or by shop, and skip and sql insist on it', async () => {
    const { cli, path } = folderOf({ acme: shop('acme'), 'Bolt EU': shop('bolt', { BIGQUERY_DATASET: 'eu' }) });
    for (const typed of ['Bolt EU', 'bolt eu.env', 'bolt', 'https://bolt.myshopify.com/', 'bolt.'])
      assert.match((await cli('sql', '--shop', typed)).stdout, /data\.eu\.orders_raw/, typed);
    writeFileSync(join(path, 'notes.txt'), 'SYNC_NONSENSE=1');
    for (const [result, message] of [
      [await cli('sql'), /Say which shop with --shop: Bolt EU, acme/],
      [await cli('skip', '1', '--reason', 'x'), /Say which shop/],
      [await cli('verify', '--repair', '--allow-mass-deletion'), /one shop at a time/],
      [await cli('status', '--shop', 'cork'), /no shop "cork"/],
      [await cli('worker', '--shop', 'acme'), /serves its whole folder/],
      [await cli('status', '--max-age', 'soon'), /^Bolt EU, acme:\n {2}--max-age/],
      [await callCli(['status', '--shop', 'acme'], shop('acme')), /Name the folder/],
    ] as const) {
      assert.equal(result.code, 2);
      assert.match(result.stderr, message);
    }
  });
});

describe('A suggested command', () => {
  const folder = { path: '/etc/shops', name: 'acme' };

  it('gets the flags of its shop once, wherever it appears', () => {
    const message = [
      ['Run ', command('doctor'), '. Or: '],
      command('skip', '51', '--reason', 'TEXT'),
      ', ',
      command('worker'),
      ', ',
      command('sql', 'orders_upgrade'),
    ];
    const expected =
      'Run shopify-bq doctor --config /etc/shops --shop acme. ' +
      'Or: shopify-bq skip 51 --config /etc/shops --shop acme --reason TEXT, shopify-bq worker --config /etc/shops, ' +
      'shopify-bq sql orders_upgrade --config /etc/shops --shop acme';
    assert.equal(render(message, { folder }), expected);
    assert.equal(
      render(message),
      'Run shopify-bq doctor. Or: shopify-bq skip 51 --reason TEXT, shopify-bq worker, shopify-bq sql orders_upgrade',
    );
  });

  it('names its object once, where it would otherwise take orders', () => {
    const job = { object: 'sales', folder };
    assert.equal(
      render(['Run ', command('verify', '--repair'), ', or ', command('doctor'), '.'], job),
      'Run shopify-bq verify --config /etc/shops --shop acme --object sales --repair, or shopify-bq doctor --config /etc/shops --shop acme.',
    );
    assert.equal(render(command('verify', '--repair'), { object: 'orders' }), 'shopify-bq verify --repair');
  });

  it('survives a shell, whatever the folder is called', () => {
    const odd = { path: "/Jo's $HOME $& `shops`", name: 'a; b' };
    const pasted = render(command('status'), { folder: odd }).replace('shopify-bq', "printf '%s\\n'");
    const words = execFileSync('sh', ['-c', pasted], { encoding: 'utf8' }).trimEnd().split('\n');
    assert.deepEqual(words, ['status', '--config', odd.path, '--shop', odd.name]);
  });

  it('is never made of quoted words', () => {
    const quoted = `invalid at note: ${excerpt(excerpt('Please run shopify-bq\tschedule --remove'))}`;
    assert.equal(render(quoted, { folder }), quoted);
  });
});
