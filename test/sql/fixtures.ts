import { OBJECTS } from '../../src/objects/index.js';
import { Dataset, readSql } from './harness.js';
import type { Row, Value } from './values.js';

export const ACME = 'acme.myshopify.com';
export const BOLT = 'bolt.myshopify.com';

/** 2^53 + 1, which a double rounds down. */
export const BIG_ID = 9007199254740993n;

/** A time on one day, given as `HH:MM:SS` with optional milliseconds. */
export const at = (time: string): string => `2026-11-15T${time}Z`;

/** A row as it was written while the table had only the ten required columns. */
export function tenColumnOrder(id: bigint, changes: Row = {}): Row {
  return {
    order_id: id,
    created_at: at('09:00:00'),
    customer_email: 'ada@example.com',
    financial_status: 'paid',
    fulfillment_status: null,
    currency: 'USD',
    subtotal: '9',
    total: '10',
    line_item_count: 1n,
    line_items: '[{"id":1}]',
    ...changes,
  };
}

const OPTIONAL = Object.fromEntries(
  Object.entries(OBJECTS.orders.columns).flatMap(([name, { need }]) => (need === 'optional' ? [[name, null]] : [])),
);

export function order(id: bigint, changes: Row = {}): Row {
  return tenColumnOrder(id, {
    updated_at: at('10:00:00'),
    synced_at: at('11:00:00'),
    shop: ACME,
    order_name: '#1001',
    cancelled_at: null,
    is_test: false,
    deleted_at: null,
    current_total: '10',
    total_tax: '1',
    total_discounts: '0',
    ...OPTIONAL,
    ...changes,
  });
}

/** What a tombstone holds besides its id: the last `updated_at` again, and a later `synced_at`. */
export const DELETED: Row = {
  shop: ACME,
  updated_at: at('10:00:00'),
  synced_at: at('12:00:00'),
  deleted_at: at('12:00:00'),
};

export const deletedOrder = (id: bigint): Row => ({ order_id: id, line_items: '[]', ...DELETED });

export async function withOrders(rows: Row[]): Promise<Dataset> {
  const dataset = await Dataset.from('orders_raw.sql');
  dataset.insert('orders_raw', rows);
  return dataset;
}

export async function withTenColumnOrders(rows: Row[]): Promise<Dataset> {
  const dataset = await Dataset.from('orders_raw.sql');
  dataset.keepColumns('orders_raw', (name) => name in tenColumnOrder(0n));
  dataset.insert('orders_raw', rows);
  return dataset;
}

export async function queryOrders(rows: Row[], sql: string): Promise<Row[]> {
  const dataset = await withOrders(rows);
  await dataset.apply(readSql('orders_latest.sql'));
  await dataset.apply(readSql('order_line_items.sql'));
  return dataset.query(sql);
}

export function pick(rows: Row[], ...columns: string[]): (Value | undefined)[][] {
  return rows.map((row) => columns.map((column) => row[column]));
}
