import { GraphQLError } from 'graphql';
import type { LoggedRequest } from '../faults.js';
import type { Reply } from '../http-server.js';
import { nestedConnection, type PageArguments } from './graphql-connection.js';
import type { Fields } from './record.js';
import type { Shop } from './shop.js';
import { positionAt } from './sorted-index.js';
import { formatShopTime } from './time.js';

export const eventTypes = `
  extend type QueryRoot { events(first: Int, after: String, query: String, sortKey: EventSortKeys = ID): EventConnection }
  enum EventSortKeys { CREATED_AT ID }
  enum EventSubjectType { CUSTOMER ORDER PRODUCT }
  interface Event { id: ID!, action: String!, createdAt: DateTime! }
  type BasicEvent implements Event {
    id: ID!, action: String!, createdAt: DateTime!, subjectId: ID!, subjectType: EventSubjectType!
  }
  type EventConnection { nodes: [Event!]!, pageInfo: PageInfo! }
`;

/** `GET events.json` */
export function listEvents(shop: Shop, request: LoggedRequest): Reply {
  if (shop.settings.events === 'refused') return { status: 403, body: { errors: 'Events are not available.' } };
  const { page_info: pageInfo, limit = '50', ...asked } = request.query;
  const cursor = pageInfo === undefined ? undefined : shop.decodeCursor(pageInfo);
  if (pageInfo !== undefined && (!cursor || Object.keys(asked).some((name) => name !== 'fields')))
    return { status: 400, body: { errors: { page_info: 'Invalid value.' } } };
  const context = cursor?.context ?? asked;
  const { verb, filter: kind, created_at_min: from, created_at_max: to } = context;
  const rest = shop.events.find({ verb, kind, from, to }).filter(({ id }) => id > (cursor?.position.serial ?? 0));
  const page = rest.slice(0, Math.min(Number(limit), shop.settings.maxPageSize));
  const events = page.map((event) => ({
    id: event.id,
    subject_id: event.subjectId,
    subject_type: event.kind,
    verb: event.verb,
    created_at: formatShopTime(event.createdMs, shop.settings.timeZone),
  }));
  const next = shop.encodeCursor({ position: positionAt(page.at(-1)?.id ?? 0), context });
  const link = `<http://${request.headers.host ?? ''}${request.path}?limit=${limit}&page_info=${next}>; rel="next"`;
  return { status: 200, headers: rest.length > page.length ? { Link: link } : {}, body: JSON.stringify({ events }) };
}

/** The root field `events`. */
export function eventFields(shop: Shop): Fields {
  return {
    events({ query = '', ...page }: PageArguments & { query?: string }) {
      if (shop.settings.events === 'refused')
        throw new GraphQLError('Access denied for events field.', { extensions: { code: 'ACCESS_DENIED' } });
      const term = (pattern: RegExp): string | undefined => pattern.exec(query)?.[1];
      const found = shop.events.find({
        verb: term(/\baction:(\w+)/),
        kind: term(/\bsubject_type:(\w+)/),
        from: term(/\bcreated_at:>='([^']+)'/),
        to: term(/\bcreated_at:<='([^']+)'/),
      });
      const nodes = found.map(({ id, verb, kind, subjectId, createdMs }) => ({
        __typename: 'BasicEvent',
        id: `gid://shopify/BasicEvent/${id}`,
        action: verb,
        createdAt: new Date(createdMs).toISOString().replace('.000', ''),
        subjectId: `gid://shopify/${kind}/${subjectId}`,
        subjectType: kind.toUpperCase(),
      }));
      return nestedConnection(shop, 'events', nodes, (node) => node)(page);
    },
  };
}
