// What the sync is measured against: a plain serial loop with no Temporal, no checks and no retries.
import assert from 'node:assert/strict';
import { parseExactly, stringifyExactly } from '../src/core/json.js';
import { OBJECTS } from '../src/objects/index.js';
import { restFields } from '../src/objects/model/selection.js';
import { type Shop, withSandbox } from './sandbox.js';

export interface Baseline {
  ordersPerSecond: number;
  bytesPerOrder: number;
  calls: number;
  inserts: number;
}

type Order = Record<string, string> & { customer?: { email: string }; line_items: object[] };

const utc = (time?: string): string | null => (time ? new Date(time).toISOString() : null);

function rowOf(order: Order, shop?: string): object {
  return {
    order_id: String(order.id),
    created_at: utc(order.created_at),
    customer_email: order.email || order.customer?.email || null,
    financial_status: order.financial_status,
    fulfillment_status: order.fulfillment_status,
    currency: order.currency,
    subtotal: order.subtotal_price,
    total: order.total_price,
    line_item_count: order.line_items.length,
    line_items: stringifyExactly(order.line_items),
    updated_at: utc(order.updated_at),
    synced_at: new Date().toISOString(),
    shop,
    order_name: order.name,
    cancelled_at: utc(order.cancelled_at),
    is_test: order.test,
    current_total: order.current_total_price,
    total_tax: order.total_tax,
    total_discounts: order.total_discounts,
  };
}

export function measureBaseline(shop: Shop, maxPages = Infinity): Promise<Baseline> {
  return withSandbox(shop, async ({ env, accessToken }, read) => {
    const fields = restFields(OBJECTS.orders, { scopes: [], columns: [], omitEmail: false }).join(',');
    const table = `${env.BIGQUERY_ENDPOINT}/bigquery/v2/projects/${env.BIGQUERY_PROJECT}/datasets/shopify/tables/orders_raw`;
    let url: string | undefined =
      `${env.SHOPIFY_ENDPOINT}/admin/api/2026-10/orders.json?status=any&limit=250&order=updated_at+asc&fields=${fields}`;
    let [count, bytes] = [0, 0];
    const startMs = performance.now();
    for (let pages = 0; url && pages < maxPages; pages++) {
      const page: Response = await fetch(url, { headers: { 'x-shopify-access-token': accessToken } });
      // A plain JSON.parse would round the ids.
      const { orders } = parseExactly(await page.text()) as { orders: Order[] };
      const rows = orders.map((order) => ({ insertId: String(order.id), json: rowOf(order, env.SHOPIFY_SHOP) }));
      await (await fetch(`${table}/insertAll`, { method: 'POST', body: JSON.stringify({ rows }) })).json();
      count += orders.length;
      bytes += Number(page.headers.get('content-length'));
      url = /<([^>]+)>; rel="next"/.exec(page.headers.get('link') ?? '')?.[1];
    }
    const seconds = (performance.now() - startMs) / 1000;
    const { calls, inserts, missing } = await read();
    assert.equal(missing, shop.orders - count, 'The baseline lost orders.');
    return { ordersPerSecond: count / seconds, bytesPerOrder: bytes / count, calls, inserts };
  });
}
