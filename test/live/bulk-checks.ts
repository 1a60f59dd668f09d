// What a backfill by bulk export assumes. One export of the last 30 days serves all the checks of Shopify.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { lineEncoder, packLoadFile } from '../../src/bigquery/load-file.js';
import { Load, mayRunJobs } from '../../src/bigquery/load-jobs.js';
import { SyncError } from '../../src/core/errors.js';
import { DAY_MS, iso, MINUTE_MS } from '../../src/core/instants.js';
import type { JsonObject } from '../../src/core/json.js';
import type { Row } from '../../src/core/writer.js';
import { OBJECTS } from '../../src/objects/index.js';
import type { ChildSelection } from '../../src/objects/model/selection.js';
import { nodeText, withWholeLists } from '../../src/shopify/child-lists.js';
import { readExport } from '../../src/shopify/export-file.js';
import { BrokenExport, type ExportedRecord } from '../../src/shopify/export-lines.js';
import { Exporter, isRunning } from '../../src/shopify/exporter.js';
import { createShopify, type ShopifyOptions } from '../../src/shopify/index.js';
import { type Check, judge, unchecked } from './check.js';
import type { ScratchTable } from './scratch-table.js';

const list = (name: string, ...children: ChildSelection[]) => ({ name, pageSize: 10, fields: 'id', children });
const SELECTION = {
  fields: 'id legacyResourceId updatedAt',
  children: [list('lineItems'), list('agreements', list('sales'))],
};
const NO_ORDERS = unchecked('No order was updated in the last 30 days.');
const MAX_WAIT_MS = 15 * MINUTE_MS;

export async function runExport(options: ShopifyOptions) {
  const shopify = createShopify(options);
  const exporter = new Exporter(shopify.graphql, OBJECTS.orders.resource);
  const { nowMs } = await shopify.readerOf(OBJECTS.orders).grant({});
  const range = { field: 'updated_at', from: iso(nowMs - 30 * DAY_MS), to: iso(nowMs - MINUTE_MS) } as const;
  const label = [randomUUID()];
  const startMs = Date.now();
  const id = await exporter.start(label, range, SELECTION, {});
  if (id === null) throw new Error("All of the app's export slots are taken.");
  let operation;
  while ((operation = await exporter.describe(id, {})) && isRunning(operation) && Date.now() < startMs + MAX_WAIT_MS) {
    await sleep(500);
  }
  if (operation?.status !== 'COMPLETED') {
    await exporter.cancel(id, {});
    throw new Error(`The export is ${operation?.status} (${operation?.errorCode ?? 'no code'}).`);
  }
  const seconds = (Date.now() - startMs) / 1000;
  const records: ExportedRecord[] = [];
  let broken: string | undefined;
  try {
    for await (const record of readExport(operation, SELECTION, options, { onBytes() {} })) records.push(record);
  } catch (error) {
    if (!(error instanceof BrokenExport)) throw error;
    broken = error.message;
  }
  return { client: shopify.graphql, exporter, range, label, id, seconds, records, broken };
}

export const EXPORT_CHECKS: Check<Awaited<ReturnType<typeof runExport>>>[] = [
  {
    assumption: 'An export can be found again by an alias in its query.',
    async run({ exporter, label, id }) {
      const found = await exporter.find(label, {});
      return judge(found.length === 1 && found[0]?.id === id, `${found.length} listed with the alias.`);
    },
  },
  {
    assumption:
      "An export's size and counts equal its file, whose grouped children, sales included, can be told apart.",
    async run({ broken, records, seconds }) {
      if (broken) return judge(false, `The export ${broken}.`);
      return records.length > 0 ? judge(true, `${records.length} orders, exported in ${seconds} s.`) : NO_ORDERS;
    },
  },
  {
    assumption: 'An export with no sort key holds every order that pages list.',
    async run({ exporter, range, records }) {
      const exported = new Set(records.map(({ node }) => node.legacyResourceId));
      const listed = [];
      for await (const id of exporter.listIds(range, {})) listed.push(id);
      const lacking = listed.filter((id) => !exported.has(id));
      return listed.length > 0
        ? judge(lacking.length === 0, `It lacks ${lacking.length} of ${listed.length}.`)
        : NO_ORDERS;
    },
  },
  {
    assumption: 'An export gives lists of under 90 items whole, and in the order of pages.',
    async run({ client, records }) {
      const size = (node: JsonObject) => JSON.stringify(node).length;
      const whole = records.filter(({ mayBeCut }) => !mayBeCut).map(({ node }) => node);
      const largest = whole.sort((first, second) => size(second) - size(first)).slice(0, 5);
      const differing = [];
      for (const node of largest) {
        const query = `query ($id: ID!) { node(id: $id) { ... on Order { ${nodeText(SELECTION)} } } }`;
        const { data } = await client.query(query, { id: node.id }, {});
        const paged = await withWholeLists(client, 'Order', data.node as JsonObject, SELECTION, {});
        const exported = Object.fromEntries(Object.keys(paged).map((key) => [key, node[key]]));
        if (paged.updatedAt === node.updatedAt && !isDeepStrictEqual(paged, exported))
          differing.push(node.legacyResourceId);
      }
      const saw = `Of the ${largest.length} largest orders, these differ: ${differing.join(', ') || 'none'}.`;
      return largest.length > 0 ? judge(differing.length === 0, saw) : NO_ORDERS;
    },
  },
];

const encode = lineEncoder([
  ['id', 'INT64'],
  ['amount', 'NUMERIC'],
  ['note', 'STRING'],
  ['doc', 'JSON'],
]);

const loadOf = ({ client, table }: ScratchTable, name = randomUUID()) =>
  new Load(client, table, { ...OBJECTS.orders, idColumn: 'id' }, name);

async function send(load: Load, ...rows: Row[]) {
  async function* each() {
    yield* rows;
  }
  return load.run(await packLoadFile(each(), encode), { read: rows.length, rows: rows.length, recovered: 0 });
}

/** BigQuery's complaint about some rows, or `undefined` if it stored them. */
const complaintOf = (sending: Promise<unknown>) =>
  sending.then(
    () => undefined,
    (error) =>
      error instanceof SyncError && error.code === 'BigQueryInsertErrors' ? error.message : Promise.reject(error),
  );

export const LOAD_CHECKS: Check<ScratchTable>[] = [
  {
    assumption: 'A dry run passes for an account that may run jobs.',
    run: async ({ client }) =>
      (await mayRunJobs(client)) ? judge(true, 'It passed.') : judge(false, 'It was denied.'),
  },
  {
    assumption: 'A load stores JSON as JSON, with a 64-bit id and a rate of 0.04547 exact inside it.',
    async run(table) {
      const [id, doc] = ['9007199254740995', '[9223372036854775807,0.04547]'];
      const complaint = await complaintOf(send(loadOf(table), { id, doc }));
      const stored = String((await table.read(id))[0]?.doc);
      return judge(stored.replaceAll(' ', '') === doc, complaint ?? `Read back: ${stored}`);
    },
  },
  {
    assumption: 'A load stores NULL for a JSON column that a row leaves out.',
    async run(table) {
      const complaint = await complaintOf(send(loadOf(table), { id: '24', doc: null }));
      const [stored] = await table.read('24');
      return judge(stored?.doc === null, complaint ?? `Read back: ${JSON.stringify(stored?.doc)}`);
    },
  },
  {
    assumption: 'A load with a bad row stores nothing, and gives the byte at which that row starts before compression.',
    async run(table) {
      const rows = [
        { id: '21', note: '🎁'.repeat(100) },
        { id: '22', amount: 'nonsense' },
      ] as Row[];
      const complaint = (await complaintOf(send(loadOf(table), ...rows))) ?? 'Accepted.';
      const stored = (await table.read('21')).length;
      return judge(
        complaint.includes('order 22:') && stored === 0,
        `${complaint.split('\n')[1]?.trim() ?? complaint} ${stored} rows stored.`,
      );
    },
  },
  {
    assumption: 'A load that is sent twice under one id is stored once, and can be found with its labels.',
    async run(table) {
      const name = randomUUID();
      await send(loadOf(table, name), { id: '23' });
      await send(loadOf(table, name), { id: '23' });
      const [found, stored] = [await loadOf(table, name).findEarlier(), (await table.read('23')).length];
      return judge(
        found?.rows === 1 && stored === 1,
        `${stored} rows stored, and the job was ${found ? '' : 'not '}found.`,
      );
    },
  },
];
