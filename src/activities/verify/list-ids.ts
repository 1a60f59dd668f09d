import { type JsonObject, tryParse } from '../../core/json.js';
import type { FetchRequest, Page } from '../../core/page.js';
import { OBJECTS } from '../../objects/index.js';
import { readPage } from '../paging/read.js';
import type { Context } from '../runtime/context.js';

/**
 * Like `fetchPage`, but the page has only ids. Those outside the range are left out, since they have a place of their
 * own in the list. One that is dated after Shopify's clock has none, so it comes in `outOfWindow`.
 * Shopify is not told the filter, or it would hide the stored records that no longer match.
 */
export async function listIds(context: Context, request: FetchRequest): Promise<Page | null> {
  const { job, object, shopify } = context;
  const definition = OBJECTS[object];
  const kept = [definition.idColumn, 'created_at', 'updated_at'];
  const columns = Object.fromEntries(Object.entries(definition.columns).filter(([name]) => kept.includes(name)));
  const { filter } = context.definition;
  const reader = shopify.readerOf({ ...definition, columns, filter, emailColumn: undefined });
  const answer = await readPage({ ...context, reader, job: { ...job, columns: [] } }, request);
  if (!answer) return null;
  const { body, versions, warnings } = answer.raw;
  const { api, ids, outOfWindow = [], notAfter, next, nextLimit } = answer.page;
  const future = versions.filter(({ updated_at = 0 }) => notAfter && updated_at > Date.parse(notAfter));
  const records = filter && (tryParse(body.toString()) as Record<string, JsonObject[]>)[definition.resource.name];
  return {
    api,
    excluded: ids.filter((_, index) => filter?.accepts(records?.[index] ?? {}, api) === false),
    ids: ids.filter((id) => !outOfWindow.includes(id)),
    outOfWindow: future.map(({ id }) => id).filter((id) => outOfWindow.includes(id)),
    next,
    nextLimit,
    warnings,
    highest: null,
    packed: '',
    fetchedAt: new Date().toISOString(),
  };
}
