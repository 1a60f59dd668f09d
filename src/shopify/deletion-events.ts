// Shopify's log of deletions, on both APIs. An event proves nothing: its record is then asked for by id.
import { z } from 'zod';
import { SyncError } from '../core/errors.js';
import type { DeletedIds } from '../core/deletions/events.js';
import { type Call, MAX_PAGE_SIZE } from '../core/reader.js';
import type { Resource } from '../objects/model/definition.js';
import { fitsInt64, idText, localId } from '../objects/model/ids.js';
import { expect } from './errors.js';
import type { GraphqlClient } from './graphql-client.js';
import { RestClient } from './rest-client.js';

const REST_EVENT = z
  .object({ verb: z.string(), subject_type: z.string(), subject_id: z.unknown() })
  .transform(({ verb, subject_type, subject_id }) => ({ verb, type: subject_type, id: idText(subject_id) }));
const GRAPHQL_EVENT = z
  .object({ action: z.string(), subjectId: z.string().default('') })
  .transform(({ action, subjectId }) => {
    const [, type = ''] = /^gid:\/\/shopify\/(\w+)\//.exec(subjectId) ?? [];
    return { verb: action, type, id: idText(localId(subjectId)) };
  });
const QUERY = `query ($after: String, $search: String!) {
  events(first: ${MAX_PAGE_SIZE}, after: $after, query: $search, sortKey: CREATED_AT) {
    nodes { action ... on BasicEvent { subjectId } } pageInfo { hasNextPage endCursor } } }`;

/** The ids of the records that are said to have been deleted since some time, or the first pages past `limit` of them. */
export async function deletedIds(
  client: RestClient | GraphqlClient,
  { type }: Resource,
  { from, limit }: { from: string; limit: number },
  call: Call,
): Promise<DeletedIds> {
  const filter = { filter: type, verb: 'destroy', created_at_min: from };
  const search = `action:destroy AND subject_type:${type.toUpperCase()} AND created_at:>='${from}'`;
  const [pages, shape] =
    client instanceof RestClient
      ? [client.pages('events', filter, 'verb,subject_type,subject_id', call), REST_EVENT]
      : [client.pages('events', QUERY, { search }, call), GRAPHQL_EVENT];
  const ids = new Set<string>();
  let read = 0;
  for await (const { items, next } of pages) {
    for (const event of expect(z.array(shape), items, 'list of events')) {
      // Shopify ignores a filter that it cannot read, and its whole log is far too long to search.
      if (event.verb !== 'destroy' || event.type !== type || event.id === undefined)
        throw new SyncError('ShopifyRequest', 'Shopify ignores the filter, and lists other events.');
      // The table needs no tombstone for an id that it cannot hold.
      if (fitsInt64(event.id)) ids.add(event.id);
    }
    read += MAX_PAGE_SIZE;
    if (next !== null && read >= limit) return { ids: [...ids], complete: false };
  }
  return { ids: [...ids], complete: true };
}
