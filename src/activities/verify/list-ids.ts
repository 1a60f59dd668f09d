import { type JsonObject, tryParse } from '../../core/json.js';
import type { FetchRequest, Page } from '../../core/page.js';
import { OBJECTS } from '../../objects/index.js';
import { checkAnswer } from '../../shopify/answers.js';
import { malformedError } from '../../shopify/errors.js';
import { callOf, definitionOf, type Shop } from '../runtime/shop.js';

/**
 * Like `fetchPage`, but the page has only ids. Those outside the range are left out, since they have a place of their
 * own in the list. One that is dated after Shopify's clock has none, so it comes in `strays`.
 * Shopify is not told the filter, or it would hide the stored records that no longer match.
 */
export async function listIds(shop: Shop, { job, selection, token, limit }: FetchRequest): Promise<Page | null> {
  const definition = OBJECTS[job.object];
  const kept = [definition.idColumn, 'created_at', 'updated_at'];
  const columns = Object.fromEntries(Object.entries(definition.columns).filter(([name]) => kept.includes(name)));
  const { filter } = definitionOf(job);
  const reader = shop.shopify.readerOf({ ...definition, columns, filter, emailColumn: undefined });
  const raw = await reader.page({ selection, token, limit, scopes: job.scopes }, callOf(job));
  if (raw === 'token-refused') return null;
  if (raw === 'too-costly') throw malformedError('it finds a list of ids too costly');
  if (token !== null && raw.next === token) throw malformedError('its next page is the same page');
  const { strays = [], notAfter } = checkAnswer(selection, raw);
  const future = raw.versions.filter(({ updated_at = 0 }) => notAfter && updated_at > Date.parse(notAfter));
  const records = filter && (tryParse(raw.body.toString()) as Record<string, JsonObject[]>)[definition.resource.name];
  const excluded = raw.versions.filter((_, index) => filter?.accepts(records?.[index] ?? {}, raw.api) === false);
  return {
    excluded: excluded.map(({ id }) => id),
    ids: raw.versions.map(({ id }) => id).filter((id) => !strays.includes(id)),
    strays: future.map(({ id }) => id).filter((id) => strays.includes(id)),
    next: raw.next,
    nextLimit: limit,
    warnings: raw.warnings,
    highest: null,
    packed: '',
    fetchedAt: new Date().toISOString(),
  };
}
