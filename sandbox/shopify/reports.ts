import Big from 'big.js';
import { GraphQLError } from 'graphql';
import { booksOf } from './books.js';
import { requireEmailAccess, requireScope } from './graphql-access.js';
import type { Fields } from './record.js';
import type { Sale } from './sales.js';
import type { Shop } from './shop.js';
import { dayMs, formatShopTime, parseTime } from './time.js';

const dailySales =
  /^FROM sales SHOW (?<shown>[\w, ]+) TIMESERIES day SINCE (?<since>[\d-]{10}) UNTIL (?<until>[\d-]{10})(?: LIMIT (?<limit>\d+))?$/;
const defaultLimit = 1000;

const net = ({ total, tax }: Sale): Big => Big(total).minus(tax);
const isGoods = ({ lineType }: Sale): boolean => lineType === 'PRODUCT' || lineType === 'ADJUSTMENT';
const isSold = ({ lineType, action }: Sale): boolean => lineType === 'PRODUCT' && action !== 'RETURN';
const isApart = ({ lineType }: Sale): boolean => lineType === 'GIFT_CARD' || lineType === 'TIP';

/** What one sale adds to each figure, as Shopify's help pages define them. */
const metrics: Partial<Record<string, (sale: Sale) => Big.BigSource>> = {
  gross_sales: (sale) => (isSold(sale) ? net(sale).plus(sale.discountBeforeTax) : 0),
  discounts: (sale) => (isSold(sale) ? Big(sale.discountBeforeTax).neg() : 0),
  net_sales: (sale) => (isGoods(sale) ? net(sale) : 0),
  taxes: (sale) => (isApart(sale) ? 0 : sale.tax),
  total_sales: (sale) => (isApart(sale) ? 0 : sale.total),
};

/** The reports see every order that is not a test, whatever the app may read. */
function salesByDay({ orders, settings: { timeZone } }: Shop): Map<string, Sale[]> {
  const days = new Map<string, Sale[]>();
  for (const id of orders.ids()) {
    const order = orders.get(id);
    for (const { happenedAt, sales } of order.test ? [] : booksOf(order).agreements) {
      const day = formatShopTime(parseTime(happenedAt, timeZone) ?? 0, timeZone).slice(0, 10);
      if (!days.get(day)?.push(...sales)) days.set(day, [...sales]);
    }
  }
  return days;
}

/** `shopifyqlQuery`, for daily sales only. Days without any are listed too. */
export function runReport(shop: Shop, query: string): Fields {
  requireScope(shop, 'read_reports', 'shopifyqlQuery');
  requireEmailAccess(shop, 'shopifyqlQuery');
  const { shown, since = '', until = '', limit = defaultLimit } = dailySales.exec(query)?.groups ?? {};
  if (!shown) return { parseErrors: ['Syntax error: the sandbox knows only daily sales.'], tableData: null };
  const names = shown.split(/, */);
  const parseErrors = names.filter((name) => !metrics[name]).map((name) => `Column Not Found: '${name}'`);
  if (parseErrors.length > 0) return { parseErrors, tableData: null };

  const sales = salesByDay(shop);
  const length = Math.min(Number(limit), (Date.parse(until) - Date.parse(since)) / dayMs + 1);
  if (!shop.reportLimit.charge(length, shop.now()))
    throw new GraphQLError('Rate limited. Please retry later.', { extensions: { code: 'THROTTLED' } });
  const rows = Array.from({ length }, (_, index) => {
    const day = new Date(Date.parse(since) + index * dayMs).toISOString().slice(0, 10);
    const figure = (name: string): string =>
      (sales.get(day) ?? []).reduce((sum, sale) => sum.plus(metrics[name]?.(sale) ?? 0), Big(0)).toFixed();
    const figures = Object.fromEntries(names.map((name) => [name, figure(name)]));
    return { day, ...figures, ...shop.settings.reportOverrides[day] };
  });
  return { parseErrors, tableData: { rows } };
}
