import { readFilter } from '../../src/config/filter.js';
import type { JsonObject } from '../../src/core/json.js';
import { FILTER_FIELDS, withFilter } from '../../src/objects/orders/filter.js';
import { orders } from '../../src/objects/orders.js';
import { type Check, judge, unchecked } from './check.js';
import type { Shop } from './shop.js';

type Api = 'rest' | 'graphql';
type Resource = Partial<typeof orders.resource>;

const FIELDS = Object.entries(FILTER_FIELDS);
const keysOf = (api: Api) => [...new Set(['id', ...FIELDS.flatMap(([, { keys }]) => keys[api])])];

/** A filtered page has the same order, so it holds every matching order of the unfiltered one. */
async function firstPage({ list, graphql }: Shop, api: Api, { search = '', parameters }: Resource = {}) {
  if (api === 'rest') return (await list({ limit: 250, fields: keysOf(api).join(), ...parameters })).orders;
  const { data, codes } = await graphql(
    `{ orders(first: 250, sortKey: ID, query: ${JSON.stringify(search)}) { nodes { ${keysOf(api).join(' ')} } } }`,
  );
  if (!data?.orders) throw new Error(`GraphQL gave no orders (${codes.join(', ')}).`);
  return (data.orders as { nodes: JsonObject[] }).nodes;
}

function agreement(api: Api, filters: string[]): Check<Shop> {
  return {
    assumption: `For each term of SYNC_FILTER, ${api === 'rest' ? 'REST' : 'GraphQL'} lists the orders that the sync takes to match.`,
    async run(shop) {
      const all = await firstPage(shop, api);
      if (all.length < 3) return unchecked('The shop needs three orders.');
      const differing: string[] = [];
      for (const text of filters) {
        const { resource, filter } = withFilter(orders, readFilter(text));
        const listed = (await firstPage(shop, api, resource)).map(({ id }) => String(id));
        const odd = all.filter((order) => filter!.accepts(order, api) !== listed.includes(String(order.id)));
        if (odd.length > 0) differing.push(`${text} (${odd.length} orders, such as ${odd[0]!.id})`);
      }
      const saw = `Of ${filters.length} filters over ${all.length} orders, these differ: ${differing.join(', ') || 'none'}.`;
      return judge(differing.length === 0, saw);
    },
  };
}

export const FILTER_CHECKS: Check<Shop>[] = [
  agreement(
    'rest',
    FIELDS.flatMap(([field, { onRest }]) => onRest.map((value) => `${field}:${value}`)),
  ),
  agreement('graphql', [
    ...FIELDS.flatMap(([field, { values = [] }]) => values.map((value) => `${field}:${value}`)),
    'financial_status:paid,refunded -status:cancelled',
    'tag:"no such tag"',
  ]),
];
