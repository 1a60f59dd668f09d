import { z } from 'zod';
import { tablePath } from '../../src/bigquery/client.js';
import { labelAsErased } from '../../src/bigquery/erasure/record.js';
import { messageOf } from '../../src/core/errors.js';
import { type Check, judge, unchecked } from './check.js';
import type { ScratchTable } from './scratch-table.js';
import type { Shop } from './shop.js';

const TABLE = z.object({ numRows: z.coerce.number(), labels: z.record(z.string(), z.string()).default({}) });
const DATA = z.object({ rows: z.array(z.unknown()).default([]) });

export const ERASURE_SEARCH_CHECKS: Check<Shop>[] = [
  {
    assumption: "A search by customer_id finds a person's order, and so does one by email where emails are shown.",
    async run({ list, graphql }) {
      const { orders } = await list({ limit: 50, fields: 'id,email,customer' });
      const order = orders.find(({ email, customer }) => email && customer) ?? orders.find(({ customer }) => customer);
      if (!order) return unchecked('The shop needs an order with a customer.');
      async function finds(search: string) {
        const { data, warnings } = await graphql(
          `{ orders(first: 250, query: ${JSON.stringify(search)}) { nodes { id } } }`,
        );
        return warnings === 0 && JSON.stringify(data).includes(`/${String(order!.id)}"`);
      }
      const byId = await finds(`customer_id:${String((order.customer as { id: unknown }).id)}`);
      const byEmail = order.email ? await finds(`email:${JSON.stringify(order.email)}`) : 'no email is shown';
      return judge(byId && byEmail !== false, `By customer_id: ${byId}. By email: ${byEmail}.`);
    },
  },
];

export const ERASURE_TABLE_CHECKS: Check<ScratchTable>[] = [
  {
    assumption: "An INSERT shows at once in a table's numRows and data, and a label at once after a patch.",
    async run({ client, table, name, execute }) {
      const look = () => client.request({ path: tablePath(table), shape: TABLE });
      const before = (await look()).numRows;
      await execute(`INSERT INTO \`${name}\` (id, note) VALUES (901, 'recorded')`);
      await labelAsErased({ bigquery: client, table, shop: '' });
      const { numRows, labels } = await look();
      const { rows } = await client.request({ path: `${tablePath(table)}/data`, shape: DATA });
      const isListed = JSON.stringify(rows).includes('recorded');
      const saw = `numRows went from ${before} to ${numRows}. Listed: ${isListed}. Labels: ${Object.keys(labels).join()}.`;
      return judge(numRows > before && isListed && 'shopify_bq_erasures' in labels, saw);
    },
  },
  {
    assumption:
      'An UPDATE is refused, naming the streaming buffer, only if its condition reaches a row streamed lately.',
    async run({ name, execute, insert }) {
      await execute(`INSERT INTO \`${name}\` (id, note) VALUES (902, 'personal')`);
      await insert([{ id: '902' }, { id: '903', note: 'personal' }]);
      const update = (id: number) =>
        execute(`UPDATE \`${name}\` SET note = NULL WHERE id = ${id} AND note IS NOT NULL`).then(
          () => 'accepted',
          (error: unknown) =>
            messageOf(error).includes('streaming buffer') ? 'refused' : Promise.reject(error as Error),
        );
      const [older, streamed] = [await update(902), await update(903)];
      return judge(
        older === 'accepted' && streamed === 'refused',
        `An older row: ${older}. A streamed row: ${streamed}.`,
      );
    },
  },
];
