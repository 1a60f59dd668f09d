import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { brotliDecompressSync } from 'node:zlib';
import { lineItems } from '../../sandbox/index.js';
import { parseExactly } from '../../src/core/json.js';
import { maskEmails } from '../../src/core/redact.js';
import { historiesOf } from '../support/histories.js';
import { spawnWorker, until } from '../support/processes.js';
import { failureOf, isInsert, isPage, type Rig, startRig } from '../support/rig.js';

const EMAIL = 'private.person@example.com';
const NOTE = 'a private gift message';
const newKey = () => randomBytes(32).toString('base64');

function textOf(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'object' && value !== null ? Object.values(value).map(textOf).join('\n') : String(value);
}

/** Every string and payload of the histories, and everything compressed inside them. */
async function unpackedHistories(rig: Rig, workflowIds: string[]) {
  const text = textOf(await Promise.all(workflowIds.map((id) => historiesOf(rig.client, id))));
  const packed = text.match(/(?<=brotli:)[\w+/=]+/g) ?? [];
  return [text, ...packed.map((base64) => brotliDecompressSync(Buffer.from(base64, 'base64')))].join('\n');
}

/** Runs every kind of workflow through faults that echo secrets, and gives all that they left behind. */
async function tracesOf(settings: Record<string, string>) {
  const rig = await startRig({ worker: false, settings: { ...settings, SYNC_LOG_LEVEL: 'debug' } });
  const worker = await spawnWorker(rig.env);
  const properties = [{ name: 'To', value: `${NOTE} for ${EMAIL}` }];
  rig.orders.create({ email: EMAIL, line_items: lineItems(1, () => ({ properties })) });
  rig.shopify.faults.add({ run: { status: 500, body: { errors: `Bad secret ${rig.env.SHOPIFY_CLIENT_SECRET}` } } });
  rig.shopify.faults.add({
    when: isPage,
    run: ({ headers }) => ({ status: 500, body: { errors: `Bad token ${headers['x-shopify-access-token']}` } }),
  });
  rig.bigquery.faults.add({ when: isInsert, run: 'drop' });
  rig.bigquery.options.rejectRow = (row) => ({ reason: 'invalid', message: `Invalid value: ${row.customer_email}` });
  const outputs = [await rig.cli('sync', '--json')];
  rig.bigquery.options.rejectRow = undefined;
  for (const args of [['verify', '--repair'], ['sync'], ['backfill', '--from', '1d']]) {
    outputs.push(await rig.cli(...args, '--json'));
  }
  assert.deepEqual(
    outputs.map(({ code }) => code),
    [1, 0, 0, 0],
  );
  const ids = outputs.map(({ json }) => json.workflowId ?? json.streams[0].workflowId);
  const histories = await unpackedHistories(rig, [...ids, rig.stream.id('cursor')]);
  const logs = [worker.output, ...outputs].map(({ stdout, stderr }) => stdout + stderr).join('\n');

  for (const secret of [rig.env.SHOPIFY_CLIENT_SECRET!, ...rig.shopify.issuedTokens, settings.SYNC_ENCRYPTION_KEY]) {
    if (secret) assert.ok(!(histories + logs).includes(secret), 'a secret was found');
  }
  assert.match(logs, /Bad secret \[secret\].*Bad token \[secret\]/s);
  assert.ok(!logs.includes(EMAIL) && !logs.includes(NOTE), 'an order was logged');
  return { histories, rows: JSON.stringify(await rig.bigquery.rows()) };
}

describe('Privacy', () => {
  it('masks an email however JSON or a link writes it, and leaves the name of a picture', () => {
    const typed = String.raw`["jos\u00e9@example.com","ada@m\u00fcnchen.de","?e=ada%40example.com","a\nb@c.de","logo@2x.png"]`;
    assert.deepEqual(JSON.parse(maskEmails(typed)), ['[email]', '[email]', '?e=[email]', 'a\n[email]', 'logo@2x.png']);
    const keys = maskEmails('{"a@example.com":1.0,"b@example.com":2.0}');
    assert.deepEqual(Object.keys(parseExactly(keys) as object), ['[email]']);
  });

  it('keeps secrets out of histories and logs, and orders out of logs', async () => {
    const { histories } = await tracesOf({});
    assert.ok(histories.includes(EMAIL), 'the search does not reach into packed pages');
  });

  it("keeps a customer's name, phone and street out of histories, through REST", async () => {
    const rig = await startRig({ settings: { SHOPIFY_API: 'rest' } });
    const address = { address1: '12 Mill Lane', country_code: 'GB' };
    const customer = { id: '7', email: EMAIL, last_name: 'Lovelace', phone: '+4420794', default_address: address };
    rig.orders.create({ email: '', customer, shipping_address: address });
    const { json } = await rig.cli('sync', '--json');
    const histories = await unpackedHistories(rig, [json.streams[0].workflowId]);
    assert.ok(histories.includes(EMAIL));
    assert.doesNotMatch(histories, /Lovelace|Mill Lane|\+4420794/);
    const [row] = await rig.bigquery.rows();
    assert.deepEqual([row!.customer_email, row!.customer_id, row!.shipping_country], [EMAIL, '7', 'GB']);
  });

  it('with SYNC_ENCRYPTION_KEY hides orders in histories, and leaves counts, cursors and failures readable', async () => {
    const { histories, rows } = await tracesOf({ SYNC_ENCRYPTION_KEY: newKey() });
    assert.ok(!histories.includes(EMAIL) && !histories.includes(NOTE));
    assert.match(histories, /BigQuery rejected 1 of 1 rows.*1 inserted, 0 unchanged. The cursor is at 20/s);
    assert.ok(rows.includes(EMAIL));
  });

  for (const SHOPIFY_API of ['rest', 'graphql']) {
    it(`with SYNC_OMIT_EMAIL keeps emails out altogether, through ${SHOPIFY_API}`, async () => {
      const { histories, rows } = await tracesOf({ SYNC_OMIT_EMAIL: 'true', SHOPIFY_API });
      assert.ok(!(histories + rows).includes(EMAIL));
      assert.ok(rows.includes(NOTE));
    });
  }

  it('finishes a run across a rotation of the key, and fails clearly with a wrong one', async () => {
    const [oldKey, nextKey] = [newKey(), newKey()];
    const rig = await startRig({ worker: false });

    async function syncAcross(SYNC_ENCRYPTION_KEY: string) {
      const stop = await rig.startWorker({ SYNC_ENCRYPTION_KEY: oldKey });
      rig.orders.create();
      const before = rig.bigquery.requests.filter(isInsert).length;
      rig.bigquery.faults.add({ when: isInsert, times: Infinity, run: { status: 503 } });
      const handle = await rig.start('sync');
      await until(() => rig.bigquery.requests.filter(isInsert).length > before, 'an insert');
      await stop();
      rig.bigquery.faults.clear();
      const stopNext = await rig.startWorker({ SYNC_ENCRYPTION_KEY });
      return handle.result().finally(stopNext);
    }
    assert.equal((await syncAcross(`${nextKey},${oldKey}`)).inserted, 1);
    const { type, message } = await failureOf(syncAcross(nextKey));
    assert.equal(type, 'EncryptionKey');
    assert.match(message, /list an old key after the new one/);
  });
});
