import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { BigQueryClient } from '../src/bigquery/client.js';
import { insertInParts } from '../src/bigquery/insert.js';
import { checkTable } from '../src/bigquery/table.js';
import { columnTypes } from '../src/objects/model/definition.js';
import { orders } from '../src/objects/orders.js';
import { listen } from './support/servers.js';

const NAME = { project: 'p', dataset: 'shopify', table: 'orders_raw' };
const FIELDS = Object.entries(columnTypes(orders)).map(([name, type]) => ({ name, type }));

async function check(resource: object) {
  const { url } = await listen((_, response) =>
    response.end(JSON.stringify({ schema: { fields: FIELDS }, ...resource })),
  );
  return checkTable(new BigQueryClient(url, 'p', {}), NAME, orders);
}

describe("The table's check", () => {
  it('warns of an expiry of the table or of its partitions, with the SQL that lifts it', async () => {
    assert.deepEqual((await check({ timePartitioning: { field: 'updated_at' } })).warnings, []);
    const { warnings } = await check({
      expirationTime: '1800000000000',
      timePartitioning: { expirationMs: '5184000000' },
    });
    assert.match(warnings[0]!, /expires at 2027-01-15T08:00:00Z.*`p.shopify.orders_raw`.*expiration_timestamp = NULL/);
    assert.match(warnings[1]!, /after 60 days.*partition_expiration_days = NULL/);
  });

  it('fixes any number of columns in three statements, within five table updates in ten seconds', async () => {
    const fields = FIELDS.slice(2).map(({ name }) => ({ name, type: 'FLOAT', mode: 'REQUIRED' }));
    await assert.rejects(check({ schema: { fields } }), ({ message }: Error) => {
      const kinds = [...message.matchAll(/ALTER TABLE \S+\s+(\w+)/g)].map(([, kind]) => kind);
      assert.deepEqual(kinds, ['ALTER', 'RENAME', 'ADD']);
      // An optional column of another type is the user's own, and stays.
      const added = Object.values(orders.columns).filter(({ need }) => need !== 'optional');
      return message.match(/ADD COLUMN/g)?.length === added.length;
    });
  });
});

describe('An insert that is refused as too large', () => {
  const refusals = [
    [413, '<html>Too large</html>'],
    [400, JSON.stringify({ error: { message: 'Request payload size exceeds the limit: 10485760 bytes.' } })],
  ] as const;
  for (const [status, refusal] of refusals) {
    it(`with HTTP ${status} is split, and each rejection keeps its row's index`, async () => {
      const stored: string[] = [];
      const { url } = await listen(async (request, response) => {
        const { rows } = JSON.parse(gunzipSync(Buffer.concat(await request.toArray())).toString());
        const ids: string[] = rows.map(({ insertId }: { insertId: string }) => insertId);
        if (ids.length > 2 || ids.includes('huge')) return void response.writeHead(status).end(refusal);
        stored.push(...ids.filter((id) => id !== 'bad'));
        const insertErrors = ids.includes('bad')
          ? [{ index: ids.indexOf('bad'), errors: [{ reason: 'timeout' }] }]
          : [];
        response.end(JSON.stringify({ kind: 'bigquery#tableDataInsertAllResponse', insertErrors }));
      });
      const rows = ['a', 'b', 'huge', 'c', 'd', 'e', 'f', 'bad'].map((insertId) => ({ insertId, json: {} }));
      const rejected = await insertInParts(new BigQueryClient(url, 'p', {}), NAME, JSON.stringify({ rows }));
      assert.deepEqual(stored, ['a', 'b', 'c', 'd', 'e', 'f']);
      assert.deepEqual(
        rejected.map(({ index, errors }) => `${index} ${errors[0]!.reason}`),
        ['2 tooLarge', '7 timeout'],
      );
    });
  }
});
