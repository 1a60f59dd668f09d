import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { type BigQueryOptions, lineItems, type ShopifyOptions, startBigQuery } from '../sandbox/index.js';
import { afterTest } from './support/cleanup.js';
import { until } from './support/processes.js';
import { startUnlimitedShop } from './support/shop.js';

const ORDERS = '{ orders { edges { node { id lineItems { edges { node { id } } } } } } }';

async function startShop(options?: ShopifyOptions) {
  const shopify = await startUnlimitedShop(options);
  async function ask(query: string, variables: object) {
    const reply = await fetch(`${shopify.url}/admin/api/2026-10/graphql.json`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-shopify-access-token': shopify.accessToken },
      body: JSON.stringify({ query, variables }),
    });
    return JSON.parse(await reply.text()).data.answer;
  }
  const start = (query: string, grouped = true) =>
    ask(
      `mutation ($query: String!, $grouped: Boolean!) {
        answer: bulkOperationRunQuery(query: $query, groupObjects: $grouped) {
          bulkOperation { id } userErrors { code message } } }`,
      { query, grouped },
    );
  async function run(query: string, grouped = true) {
    const { id } = (await start(query, grouped)).bulkOperation;
    await until(() => !shopify.exports.started.at(-1)!.holdsSlot, 'the export');
    const fields = 'status errorCode objectCount rootObjectCount fileSize url partialDataUrl';
    const operation = await ask(`query ($id: ID!) { answer: bulkOperation(id: $id) { ${fields} } }`, { id });
    const text = operation.url ? await (await fetch(operation.url)).text() : '';
    return { ...operation, text, lines: text.match(/.+/g)?.map((line) => JSON.parse(line)) };
  }
  return { shopify, start, run };
}

describe("The sandbox's bulk exports", () => {
  it('count what they write, group children only when asked, and cut a long list in silence', async () => {
    const { shopify, run } = await startShop();
    const empty = await run(ORDERS);
    assert.deepEqual([empty.status, empty.url], ['COMPLETED', null]);
    const [first] = [1, 101].map((count) => shopify.orders.create({ line_items: lineItems(count) }));

    const { objectCount, rootObjectCount, fileSize, text, lines } = await run(ORDERS);
    assert.deepEqual([objectCount, rootObjectCount, fileSize], ['103', '2', String(text.length)]);
    assert.deepEqual([lines.length, lines[1].__parentId], [103, `gid://shopify/Order/${first}`]);
    assert.equal((await run(ORDERS, false)).lines[1].__parentId, undefined);
    const sorted = await run(ORDERS.replace('orders', `orders(sortKey: UPDATED_AT, query: "updated_at:>2020-01-01")`));
    assert.deepEqual([sorted.status, sorted.rootObjectCount], ['COMPLETED', '1']);
  });

  it('refuse what Shopify refuses', async () => {
    const { shopify, start, run } = await startShop({ emailAccess: false });
    shopify.orders.create();
    const lists = [...'abcde'].map((alias) => `${alias}: lineItems { edges { node { id } } }`).join(' ');
    for (const [query, why] of [
      ['{ node(id: "gid://shopify/Order/1") { id } }', /one top-level field/],
      ['{ orders { nodes { id } } }', /edges/],
      [ORDERS.replace('id', 'name'), /must select the 'id'/],
      [`{ orders { edges { node { id ${lists} } } } }`, /more than 5 connections/],
    ] as const) {
      const [{ code, message }] = (await start(query)).userErrors;
      assert.equal(code, 'INVALID');
      assert.match(message, why);
    }
    assert.equal((await run(ORDERS.replace('id', 'id email'))).errorCode, 'ACCESS_DENIED');
    shopify.options.exportSlotsTaken = 5;
    assert.equal((await start(ORDERS)).userErrors[0].code, 'LIMIT_REACHED');
  });
});

describe("The sandbox's load jobs", () => {
  async function startWarehouse(options?: BigQueryOptions) {
    const bigquery = await startBigQuery(options);
    afterTest(bigquery.stop);
    await bigquery.execute('CREATE SCHEMA d; CREATE TABLE d.t (id INT64, body JSON)');
    const jobs = 'bigquery/v2/projects/sandbox-project/jobs';
    async function load(jobId: string, rows: string, extra = {}) {
      const destinationTable = { projectId: 'sandbox-project', datasetId: 'd', tableId: 't' };
      const load = { destinationTable, sourceFormat: 'NEWLINE_DELIMITED_JSON', createDisposition: 'CREATE_NEVER' };
      const job = JSON.stringify({ jobReference: { jobId }, configuration: { load: { ...load, ...extra } } });
      const body = new Blob([`--b\r\nA: a\r\n\r\n${job}\r\n--b\r\nA: a\r\n\r\n`, gzipSync(rows), '\r\n--b--']);
      const headers = { 'content-type': 'multipart/related; boundary=b' };
      return (await fetch(`${bigquery.url}/upload/${jobs}?uploadType=multipart`, { method: 'POST', headers, body }))
        .status;
    }
    const get = async (path: string) => JSON.parse(await (await fetch(`${bigquery.url}/${jobs}/${path}`)).text());
    return { bigquery, load, get };
  }

  it('store JSON values exactly, and JSON text as a string', async () => {
    const { bigquery, load, get } = await startWarehouse({ location: 'europe-west2' });
    assert.equal(await load('a', '{"id":"1","body":[9007199254740993]}\n{"id":"2","body":"[1]"}\n'), 200);
    assert.equal((await get('a')).error.code, 404);
    assert.equal((await get('a?location=europe-west2')).statistics.load.outputRows, '2');
    assert.deepEqual(
      (await bigquery.rows('d.t')).map(({ body }) => body),
      ['[9007199254740993]', '"[1]"'],
    );
  });

  it('store nothing of a file with a bad row, and keep the failed id', async () => {
    const { bigquery, load, get } = await startWarehouse();
    await load('a', '{"id":"1"}\n{"id":"x"}\n');
    const { status } = await get('a');
    assert.deepEqual([status.state, status.errorResult.reason], ['DONE', 'invalid']);
    assert.match(status.errors[2].message, /row starting at position 11: .*Field: id/);
    assert.equal(await load('a', '{"id":"1"}\n'), 409);
    assert.equal(await load('b', '{"id":"1"}\n', { maxBadRecords: 1 }), 400);
    assert.deepEqual(await bigquery.rows('d.t'), []);
  });
});
