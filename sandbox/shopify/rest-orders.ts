import { stringify } from 'lossless-json';
import type { LoggedRequest } from '../faults.js';
import type { Reply } from '../http-server.js';
import { isObject } from '../values.js';
import { narrowByParameters } from './order-search.js';
import { chosenFields, orderStatus } from './orders.js';
import type { Fields, Version } from './record.js';
import type { Shop } from './shop.js';
import type { SortKey } from './sorted-index.js';
import { parseTime } from './time.js';
import type { Filter } from './visible-records.js';

type Parameters = Partial<Record<string, string>>;

const defaultLimit = 50;
const maxLimit = 250;
const sortKeys: Partial<Record<string, SortKey>> = { id: 'id', created_at: 'createdMs', updated_at: 'updatedMs' };

const badRequest = (errors: Record<string, string>): Reply => ({ status: 400, body: { errors } });

export function countOrders(shop: Shop, { query }: LoggedRequest): Reply {
  return { status: 200, body: { count: shop.count(shop.orders, toFilter(shop, query)) } };
}

export function listOrders(shop: Shop, request: LoggedRequest): Reply {
  const { page_info: pageInfo, limit: limitText = '', fields, ...asked } = request.query;
  const limit = /^[1-9]\d*$/.test(limitText) ? Number(limitText) : defaultLimit;
  if (limit > maxLimit) return badRequest({ limit: `Limit exceeds maximum limit of ${maxLimit}` });
  const [extra] = Object.keys(asked);
  if (pageInfo !== undefined && extra) {
    return badRequest({ [extra]: `${extra} cannot be passed when page_info is present.` });
  }
  const cursor = pageInfo === undefined ? undefined : shop.decodeCursor(pageInfo);
  if (pageInfo !== undefined && !cursor) return badRequest({ page_info: 'Invalid value.' });

  const context = cursor?.context ?? { ...asked, order: shop.settings.honourSort ? (asked.order ?? '') : '' };
  const { sortKey, descending } = toSort(context);
  const backwards = cursor?.context.relation === 'previous';
  const { versions, hasMore } = shop.orders.visible().page({
    filter: toFilter(shop, context),
    sortKey,
    descending: descending !== backwards,
    after: cursor?.position,
    size: Math.min(limit, shop.settings.maxPageSize),
  });
  if (backwards) versions.reverse();

  const link = (relation: string, position: Version | undefined): string[] => {
    if (!position) return [];
    const search = new URLSearchParams({ limit: String(limit), ...(fields && { fields }) });
    search.set('page_info', shop.encodeCursor({ position, context: { ...context, relation } }));
    return [`<http://${request.headers.host ?? ''}${request.path}?${search.toString()}>; rel="${relation}"`];
  };
  const links = [
    ...((backwards ? hasMore : cursor) ? link('previous', versions[0]) : []),
    ...(backwards || hasMore ? link('next', versions.at(-1)) : []),
  ];
  const names = fields ? fields.split(',').map((name) => name.trim()) : undefined;
  return {
    status: 200,
    headers: links.length > 0 ? { Link: links.join(', ') } : {},
    body: `{"orders":[${versions.map((version) => serialise(shop, version, names)).join(',')}]}`,
  };
}

function toSort({ order = '' }: Parameters): { sortKey: SortKey; descending: boolean } {
  const [, name = '', direction] = /^(\w+) (asc|desc)$/i.exec(order) ?? [];
  const sortKey = sortKeys[name];
  return { sortKey: sortKey ?? 'createdMs', descending: !sortKey || direction?.toLowerCase() === 'desc' };
}

/** Like Shopify, ignores a malformed parameter instead of refusing it. */
function toFilter(shop: Shop, parameters: Parameters): Filter {
  const filter = shop.permitted(shop.orders);
  const time = (name: string): number | undefined => parseTime(parameters[name], shop.settings.timeZone);
  for (const [name, range] of Object.entries({ created_at: filter.createdMs, updated_at: filter.updatedMs })) {
    range.minMs = Math.max(range.minMs, time(`${name}_min`) ?? -Infinity);
    range.maxMs = time(`${name}_max`) ?? Infinity;
  }
  const status = ['any', 'closed', 'cancelled'].find((name) => name === parameters.status) ?? 'open';
  const ids = parameters.ids ? new Set(parameters.ids.split(',').map((id) => id.trim())) : undefined;
  if (ids || status !== 'any') {
    filter.accepts = (version) =>
      (ids?.has(version.id) ?? true) && (status === 'any' || orderStatus(version, shop.settings) === status);
  }
  narrowByParameters(shop.orders, filter, parameters);
  return filter;
}

function serialise(shop: Shop, version: Version, names: string[] | undefined): string | undefined {
  let order = names ? chosenFields(version, names, shop.settings) : shop.orders.render(version);
  // Only GraphQL shows these.
  if (version.overrides) order = { ...order, books: undefined, metafields: undefined, graphql_status: undefined };
  if (!shop.settings.emailAccess) order = withoutEmails(order);
  // Only overrides can hold numbers that the much faster built-in cannot write.
  return version.overrides ? stringify(order) : JSON.stringify(order);
}

function withoutEmails(order: Fields): Fields {
  const customer = isObject(order.customer) ? { ...order.customer, email: undefined } : order.customer;
  return { ...order, email: undefined, contact_email: undefined, customer };
}
