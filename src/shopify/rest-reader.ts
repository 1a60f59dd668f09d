import { z } from 'zod';
import { isObject, type JsonObject, stringifyExactly } from '../core/json.js';
import { idOf, versionOf } from '../objects/model/cells.js';
import type { ObjectDefinition } from '../objects/model/definition.js';
import { restFields, restParts } from '../objects/model/selection.js';
import { malformedError, refusalOf, statusError } from './errors.js';
import { type Call, MAX_PAGE_SIZE, type PageRequest, type RawPage, type Reader } from '../core/reader.js';
import { type Query, readBucket, type RestClient } from './rest-client.js';
import { clockOf } from './session.js';
import { absentColumns, deniedField, FieldsDenied, readAllowed, surelyWithheld, withheldWarnings } from './withheld.js';

const SCOPES = z.array(z.object({ handle: z.string() }).transform(({ handle }) => handle));
const STANDARD_CALLS_PER_SECOND = 2;
/** Enough to use the first burst too while a page takes two seconds. Each reader costs about two calls. */
const READERS_PER_CALL = 3;

/** A look-up by id takes no other filter, since absence from its answer must mean that the record is deleted. */
function filterOf(selection: PageRequest['selection'], parameters?: Query): Query {
  if ('ids' in selection) return { status: 'any', ids: selection.ids.join(',') };
  return {
    status: 'any',
    ...parameters,
    [`${selection.field}_min`]: selection.from,
    [`${selection.field}_max`]: selection.to,
  };
}

/** REST gives a customer or an address whole or not at all. This leaves of such objects only the keys that are read. */
function withOnlyParts(record: JsonObject, parts: Map<string, string[]>): JsonObject {
  for (const [name, kept] of parts) {
    const whole = record[name];
    if (isObject(whole)) record[name] = Object.fromEntries(kept.map((part) => [part, whole[part]]));
  }
  return record;
}

export function createRestReader(client: RestClient, definition: ObjectDefinition): Reader {
  const { session } = client;
  const { name, parameters } = definition.resource;
  const { omitEmail } = session.options;

  async function readPage(request: PageRequest, call: Call): Promise<RawPage | 'token-refused'> {
    const { selection, token, limit, scopes, columns = [] } = request;
    const visibility = { scopes, columns, omitEmail };
    // The sort is undocumented. It keeps Shopify on its index, and nothing here rests on it.
    const position: Query =
      token === null ? { ...filterOf(selection, parameters), order: 'updated_at asc' } : { page_info: token };
    const [reply, unasked] = await readAllowed(definition, 'rest', visibility, async (allowed) => {
      const query = { ...position, limit, fields: restFields(allowed, visibility).join(',') };
      const answer = await client.get(session.versioned(`${name}.json`), query, call);
      const denied = answer.status === 403 && deniedField(answer.body.toString());
      if (denied) throw new FieldsDenied([denied], statusError(answer, session.secrets).message);
      return answer;
    });
    if (token !== null && reply.status === 400) return 'token-refused';
    const { items: records, next } = client.pageIn(reply, name);
    const withheld = [...new Set([...unasked, ...absentColumns(records, definition, 'rest', visibility)])];
    const certain = unasked.length > 0 ? withheld : surelyWithheld(withheld, definition);
    const parts = restParts(definition, visibility);
    return {
      api: 'rest',
      body: Buffer.from(stringifyExactly({ [name]: records.map((record) => withOnlyParts(record, parts)) })),
      versions: records.map((record) => versionOf(record, definition, 'rest')),
      nowMs: clockOf(reply),
      next,
      withheld,
      warnings: [...session.versionWarnings(reply), ...withheldWarnings(certain, definition)],
    };
  }

  return {
    async grant(call) {
      const reply = await client.get('/admin/oauth/access_scopes.json', {}, call);
      return { scopes: client.valueIn(reply, 'access_scopes', SCOPES), nowMs: clockOf(reply) };
    },

    async count(range, call) {
      const reply = await client.get(session.versioned(`${name}/count.json`), filterOf(range, parameters), call);
      const callsPerSecond = readBucket(reply)?.drainPerSecond ?? STANDARD_CALLS_PER_SECOND;
      return {
        count: client.valueIn(reply, 'count', z.number().nonnegative()),
        concurrency: Math.ceil(READERS_PER_CALL * callsPerSecond),
        recordsPerSecond: MAX_PAGE_SIZE * callsPerSecond,
      };
    },

    page: (request, call) => readPage(request, call).catch((error: unknown) => refusalOf(error, request)),

    async existing(ids, call) {
      const found: string[] = [];
      for await (const { items } of client.pages(name, filterOf({ ids }), 'id', call)) {
        found.push(...items.map((record) => idOf(record, definition, 'rest')));
        // Shopify ignores a filter that it cannot read, and absence from an unfiltered list proves nothing.
        if (found.length > ids.length || found.some((id) => !ids.includes(id)))
          throw malformedError('it ignores the ids asked for');
      }
      return found;
    },
  };
}
