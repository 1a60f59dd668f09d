import assert from 'node:assert/strict';
import type { FaultEffect } from '../sandbox/index.js';
import { failureOf, isInsert, isPage, startRig, TEN_COLUMNS } from './support/rig.js';

const refusal = (status: number, reason: string, message = 'No') => ({
  status,
  body: { error: { message, errors: [{ reason }] } },
});
const sqlIn = (message: string) => /with:\n\n(.*;)\n/s.exec(message)![1]!;

describe('Writing to BigQuery', () => {
  it('fails on a missing table before reading an order, with the SQL that creates it', async () => {
    const rig = await startRig({ ddl: '', settings: { BIGQUERY_DATASET: 'sales', BIGQUERY_TABLE: 'my-orders' } });
    rig.seed(2);
    const { type, message } = await failureOf(rig.sync());
    assert.equal(type, 'BigQueryTable');
    assert.equal(rig.shopify.requests.filter(isPage).length, 0);

    await rig.bigquery.execute(sqlIn(message));
    await rig.sync();
    assert.equal((await rig.bigquery.rows('sales.my-orders')).length, 2);
  });

  it('fails on a table that does not fit, with the SQL that fixes it', async () => {
    const ddl = TEN_COLUMNS.replace('total NUMERIC, line', 'total FLOAT64, line')
      .replace('subtotal NUMERIC', 'subtotal NUMERIC(10, 2)')
      .replace('currency STRING,', '')
      .replace('customer_email STRING', 'customer_email STRING NOT NULL');
    const rig = await startRig({ ddl });
    const ids = rig.seed(2);
    const { message } = await failureOf(rig.sync());
    for (const fault of ['total is FLOAT', 'subtotal is NUMERIC(10, 2)', 'currency is missing', 'must allow NULL']) {
      assert.ok(message.includes(fault), message);
    }
    await rig.bigquery.execute(sqlIn(message));
    await rig.sync();
    assert.deepEqual(await rig.storedIds(), ids);
  });

  it('retries transient faults, and never takes a strange 200 for success', async () => {
    const rig = await startRig();
    const faults: FaultEffect[] = [
      { status: 200, body: '<html>Proxy</html>' },
      { status: 200, body: {} },
      { status: 200, body: '{"kind":"bigquery#tableDataInsertAllResponse","insertErr' },
      { status: 502, body: '<html>Bad gateway</html>' },
      refusal(403, 'rateLimitExceeded'),
      refusal(404, 'notFound'),
    ];
    for (const run of faults) {
      const id = rig.orders.create();
      rig.bigquery.faults.add({ when: isInsert, run });
      await rig.sync();
      assert.equal((await rig.storedIds()).at(-1), id, JSON.stringify(run));
    }
  });

  it('repeats a request whose acknowledgement was lost, with the same ids', async () => {
    const rig = await startRig();
    const ids = rig.seed(2);
    for (const run of ['drop', 'cut-off'] as const) rig.bigquery.faults.add({ when: isInsert, run });
    await rig.sync();
    assert.deepEqual(rig.insertIds(), [...ids, ...ids, ...ids]);
    assert.deepEqual(await rig.storedIds(), ids);
  });

  it('fails at once on a permanent fault, and names the remedy', async () => {
    const rig = await startRig();
    rig.seed(1);
    const faults = [
      [
        refusal(403, 'accessDenied', 'Streaming insert is not allowed in the free tier'),
        /dataEditor.*billing.*free tier/s,
      ],
      [refusal(401, 'authError'), /GOOGLE_APPLICATION_CREDENTIALS/],
      [refusal(400, 'invalid'), /HTTP 400.*doctor/],
    ] as const;
    for (const [run, remedy] of faults) {
      rig.bigquery.faults.add({ when: isInsert, run });
      assert.match((await failureOf(rig.sync())).message, remedy);
    }
    assert.equal(rig.bigquery.requests.filter(isInsert).length, faults.length);
    assert.ok(rig.bigquery.requests.every(({ headers }) => headers.authorization === undefined));
  });
});
