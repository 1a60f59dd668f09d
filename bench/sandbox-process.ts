// The emulators, in a process of their own. It answers each message with its counters.
import { type ShopifyOptions, startSandbox } from '../sandbox/index.js';
import { readSql } from '../src/bigquery/sql-files.js';
import { loadTableName } from '../src/config/index.js';
import { OBJECTS } from '../src/objects/index.js';

export interface Shop extends ShopifyOptions {
  orders: number;
  /** Leaves out the optional columns, which the serial baseline does not fill. */
  plainTable?: boolean;
  /** Over a year, with half of them in one hour of it, or in the last minute. */
  spread: 'even' | 'sale' | 'just now';
  /** Where the year ends, if not now. */
  endMs?: number;
  /** Whether the table keeps its rows, and not only their ids. */
  keepRows?: boolean;
}

export interface Counters {
  env: Record<string, string>;
  accessToken: string;
  calls: number;
  throttled: number;
  graphqlCost: number;
  inserts: number;
  queries: number;
  /** Orders of the shop that have not reached the table. */
  missing: number;
}

const HOUR_MS = 3_600_000;
const YEAR_MS = 365 * 24 * HOUR_MS;

function plainDdl(): string {
  const columns = Object.entries(OBJECTS.orders.columns).filter(([, { need }]) => need !== 'optional');
  const list = columns.map(([name, { type }]) => `${name} ${type}`).join(', ');
  return `CREATE SCHEMA shopify; CREATE TABLE shopify.orders_raw (${list})`;
}

const {
  orders,
  spread,
  endMs = Date.now(),
  keepRows = false,
  plainTable,
  ...options
} = JSON.parse(process.argv[2]!) as Shop;
const { shopify, bigquery, env } = await startSandbox({ shopify: options, bigquery: { keepRows } });
await bigquery.execute(plainTable ? plainDdl() : readSql('orders_raw', loadTableName(env)));
const startMs = endMs - YEAR_MS;
shopify.orders.seed(orders, (index) => {
  if (spread === 'just now') return Date.now() - 60_000;
  const share = index / orders;
  return spread === 'sale' && index % 2 ? startMs + 0.907 * YEAR_MS + share * HOUR_MS : startMs + share * YEAR_MS;
});
// Builds the index now, which a real shop would have.
shopify.orders.visible().count({
  createdMs: { minMs: -Infinity, maxMs: Infinity },
  updatedMs: { minMs: 0, maxMs: Infinity },
});

function report(): void {
  const counters: Counters = {
    ...shopify.stats,
    env,
    accessToken: shopify.accessToken,
    inserts: bigquery.requests.filter(({ path }) => path.endsWith('/insertAll')).length,
    queries: bigquery.requests.filter(({ path }) => path.endsWith('/queries')).length,
    missing: shopify.orders.ids().filter((id) => !bigquery.seenIds.has(id)).length,
  };
  process.send!(counters);
}
// Stopping the shop deletes the files of its exports.
const end = () => void shopify.stop().finally(() => process.exit());
process.on('message', report).on('disconnect', end).on('SIGTERM', end);
report();
