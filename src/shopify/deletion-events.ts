// Shopify's log of deletions, on both APIs. An event proves nothing: its record is then asked for by id.
import { z } from 'zod';
import { SyncError } from '../core/errors.js';
import type { DeletedIds } from '../core/deletions/events.js';
import { parseExactly, tryParse } from '../core/json.js';
import { type Call, MAX_PAGE_SIZE } from '../core/reader.js';
import type { Resource } from '../objects/model/definition.js';
import { fitsInt64, idText, localId } from '../objects/model/ids.js';
import type { Bucket } from './bucket.js';
import { malformedError, statusError } from './errors.js';
import type { GraphqlClient } from './graphql-client.js';
import { nextToken, readBucket } from './rest-reader.js';
import type { Session } from './session.js';

interface EventPage {
  events: { verb: string; type: string; id: string | undefined }[];
  next: string | null;
}

/** Reads one page of the deletions of a type of record since some time. */
export type EventPages = (type: string, from: string, token: string | null, call: Call) => Promise<EventPage>;

const REST_PAGE = z.object({
  events: z.array(z.object({ verb: z.string(), subject_type: z.string(), subject_id: z.unknown() })),
});
const GRAPHQL_PAGE = z.object({
  nodes: z.array(z.object({ action: z.string(), subjectId: z.string().default('') })),
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }),
});
const QUERY = `query ($after: String, $search: String!) {
  events(first: ${MAX_PAGE_SIZE}, after: $after, query: $search, sortKey: CREATED_AT) {
    nodes { action ... on BasicEvent { subjectId } } pageInfo { hasNextPage endCursor } } }`;

export function restEvents(session: Session, bucket: Bucket): EventPages {
  return async (type, from, token, call) => {
    const position = token === null ? { filter: type, verb: 'destroy', created_at_min: from } : { page_info: token };
    const searchParams = { ...position, limit: MAX_PAGE_SIZE, fields: 'verb,subject_type,subject_id' };
    const pacing = { bucket, cost: 1, read: readBucket };
    const reply = await session.call(session.versioned('events.json'), { searchParams }, pacing, call);
    if (reply.status !== 200) throw statusError(reply, session.secrets);
    const text = reply.body.toString();
    const page = tryParse(text) === undefined ? undefined : REST_PAGE.safeParse(parseExactly(text)).data;
    if (!page) throw malformedError('it holds no list of events');
    const events = page.events.map((event) => ({ ...event, type: event.subject_type, id: idText(event.subject_id) }));
    return { events, next: nextToken(reply) };
  };
}

export function graphqlEvents(client: GraphqlClient): EventPages {
  return async (type, from, after, call) => {
    const search = `action:destroy AND subject_type:${type.toUpperCase()} AND created_at:>='${from}'`;
    const page = GRAPHQL_PAGE.safeParse((await client.query(QUERY, { after, search }, call)).data.events).data;
    if (!page) throw malformedError('it holds no list of events');
    const { hasNextPage, endCursor } = page.pageInfo;
    if (hasNextPage && !endCursor) throw malformedError('its next page of events has no cursor');
    const events = page.nodes.map(({ action, subjectId }) => {
      const [, subjectType = ''] = /^gid:\/\/shopify\/(\w+)\//.exec(subjectId) ?? [];
      return { verb: action, type: subjectType, id: idText(localId(subjectId)) };
    });
    return { events, next: hasNextPage ? (endCursor ?? null) : null };
  };
}

/** The ids of the records that are said to have been deleted since some time, or the first pages past `limit` of them. */
export async function deletedIds(
  pages: EventPages,
  { type }: Resource,
  { from, limit }: { from: string; limit: number },
  call: Call,
): Promise<DeletedIds> {
  const ids = new Set<string>();
  for (let token: string | null = null, read = 0; ; read += MAX_PAGE_SIZE) {
    const { events, next }: EventPage = await pages(type, from, token, call);
    for (const event of events) {
      // Shopify ignores a filter that it cannot read, and its whole log is far too long to search.
      if (event.verb !== 'destroy' || event.type !== type || event.id === undefined)
        throw new SyncError('ShopifyRequest', 'Shopify ignores the filter, and lists other events.');
      // The table needs no tombstone for an id that it cannot hold.
      if (fitsInt64(event.id)) ids.add(event.id);
    }
    if (next === null || read + MAX_PAGE_SIZE >= limit) return { ids: [...ids], complete: next === null };
    if (next === token) throw malformedError('its pages of events do not advance');
    token = next;
  }
}
