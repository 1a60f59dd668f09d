import assert from 'node:assert/strict';
import { lineItems } from '../sandbox/index.js';
import { readSql } from '../src/bigquery/sql-files.js';
import { historiesOf } from './support/histories.js';
import { until } from './support/processes.js';
import { failureOf, isInsert, type Rig, startRig, TEN_COLUMNS } from './support/rig.js';

const ADA = 'ada@example.com';
const HERS = /ada@|Lovelace/i;
const order = (email: string, id: string | null, value: string) => ({
  email,
  customer: id && { id, email, first_name: value },
  tags: value,
  line_items: lineItems(2, () => ({ properties: [{ name: 'To', value }] })),
});
const ofAda = (email = ADA, id: string | null = '7') => order(email, id, 'Lovelace');
const stored = async (rig: Rig, table?: string) => JSON.stringify(await rig.bigquery.rows(table));
const isRecord = ({ path }: { path: string }) => path.includes('/erasures');

describe('shopify-bq erase', () => {
  for (const [name, options] of Object.entries({
    'all tables': { settings: { SYNC_OBJECTS: 'orders,customers,sales', SHOPIFY_API: 'graphql' } },
    'a ten-column table': { ddl: TEN_COLUMNS },
    'a table without emails': { settings: { SYNC_OMIT_EMAIL: 'true' } },
  })) {
    it(`erases a person from ${name}, and keeps her later orders out`, async () => {
      const rig = await startRig(options);
      const isFull = name === 'all tables';
      const ids = [ofAda('Ada@Example.com'), ofAda('ada@work.example'), ofAda(ADA, null)].map((own) =>
        rig.orders.create(own),
      );
      rig.orders.create(order('bob@example.com', '8', 'Babbage'));
      rig.shopify.customers.create({ email: ADA, last_name: 'Lovelace' });
      await rig.cli('sync');
      if (isFull)
        await rig.bigquery.execute(
          ['latest', 'merge'].map((file) => readSql(`orders_${file}`, rig.config.table)).join('\n'),
        );
      const figures = () =>
        rig.bigquery.query(`SELECT total, line_items->>'$[1].price' FROM shopify.orders_raw ORDER BY rowid`);
      const before = await figures();

      assert.equal((await rig.cli('erase', '--email', ADA)).code, 2);
      const { json, stderr } = await rig.cli('erase', '--email', ' ADA@example.com', '--yes', '--json');
      assert.deepEqual(json.found?.orders.sort(), ids.toSorted(), stderr);
      const others = isFull && { orders_current: 3, customers_raw: 1, sales_raw: 0 };
      assert.deepEqual(json.changed, { orders_raw: 3, ...others });
      assert.deepEqual(
        new Set((await figures()).map((row) => JSON.stringify(row))),
        new Set(before.map((row) => JSON.stringify(row))),
      );
      assert.equal((await rig.verify()).differences, 0);

      rig.orders.create(ofAda('ada@new.example'));
      rig.orders.create(order('bob@example.com', '8', 'Byron'));
      assert.equal((await rig.sync()).inserted, 2);
      for (const via of isFull ? ['pages', 'bulk'] : ['pages'])
        assert.equal((await rig.cli('backfill', '--from', '1d', '--via', via)).code, 0);
      if (isFull) assert.equal((await rig.cli('backfill', '--from', '1d', '--object', 'customers')).code, 0);
      for (const table of ['erasures', ...Object.keys(json.changed)])
        assert.doesNotMatch(await stored(rig, `shopify.${table}`), HERS);
      assert.match(await stored(rig), /Babbage.*Byron/);
      assert.doesNotMatch(JSON.stringify(await historiesOf(rig.client, json.workflowId)), /ada@/i);
    });
  }

  it('waits for a write under way and for the streaming buffer, and status shows that', async () => {
    const rig = await startRig({ bigquery: { streamingBufferMs: 60_000 } });
    rig.orders.create(ofAda());
    let release: (() => void) | undefined;
    rig.bigquery.faults.add({ when: isInsert, run: () => new Promise<void>((resolve) => (release = resolve)) });
    const syncing = rig.sync();
    await until(() => release, 'the insert');
    const erasing = rig.cli('erase', '--customer', 'gid://shopify/Customer/7', '--yes');
    const shows = (words: string) => until(async () => (await rig.cli('status')).stdout.includes(words), words);
    await shows('A write that began earlier');
    release!();
    await syncing;
    await shows('30 minutes');
    rig.bigquery.options.streamingBufferMs = 0;
    assert.match((await erasing).stdout, /orders_raw: 1 row/);
    assert.doesNotMatch(await stored(rig), HERS);
    assert.deepEqual((await rig.cli('status', '--json')).json.erasures, []);
  });

  it('keeps out an address that matches nothing, and writes nothing once the record cannot be read', async () => {
    const rig = await startRig();
    const deny = () => rig.bigquery.faults.add({ when: isRecord, times: Infinity, run: { status: 403 } });
    deny();
    rig.seed(1);
    assert.equal((await rig.sync()).inserted, 1);
    rig.bigquery.faults.clear();
    assert.match((await rig.cli('erase', '--email', ADA, '--yes')).stderr, /Nothing matches/);
    rig.bigquery.options.canRunJobs = false;
    rig.orders.create(ofAda());
    assert.equal((await rig.sync()).inserted, 1);
    const calls = rig.bigquery.requests.filter(isRecord).length;
    await rig.sync();
    assert.equal(rig.bigquery.requests.filter(isRecord).length, calls);

    rig.orders.create(ofAda());
    deny();
    assert.match((await failureOf(rig.sync())).message, /People were erased/);
    rig.bigquery.faults.clear();
    await rig.bigquery.execute('DROP TABLE shopify.erasures');
    assert.match((await failureOf(rig.sync())).message, /People were erased/);
    assert.equal((await rig.cli('erase', '--email', 'bob@example.com', '--yes')).code, 1);
    assert.doesNotMatch(await stored(rig), HERS);
  });

  it("deletes a shop's rows and no other's, once it is not scheduled", async () => {
    const rig = await startRig();
    rig.seed(2);
    await rig.sync();
    await rig.bigquery.execute(`INSERT INTO shopify.orders_raw (order_id, shop) VALUES (1, 'other'), (2, NULL)`);
    await rig.cli('schedule');
    assert.match((await rig.cli('erase', '--whole-shop', '--yes')).stderr, /still scheduled/);
    await rig.cli('schedule', '--remove');
    assert.match((await rig.cli('erase', '--whole-shop', '--yes')).stdout, /orders_raw: 2 rows.*name no shop/s);
    assert.deepEqual(
      (await rig.bigquery.rows()).map(({ order_id }) => order_id),
      ['1', '2'],
    );
  });
});
