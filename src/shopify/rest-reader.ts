import LinkHeader from 'http-link-header';
import { z } from 'zod';
import { isObject, type JsonObject, parseExactly, stringifyExactly, tryParse } from '../core/json.js';
import { idOf, versionOf } from '../objects/model/cells.js';
import type { ObjectDefinition } from '../objects/model/definition.js';
import { restFields, restParts } from '../objects/model/selection.js';
import type { Bucket, BucketReading } from './bucket.js';
import { malformedError, statusError } from './errors.js';
import { headerOf, OversizedReply, type Reply } from './http.js';
import { type Call, MAX_PAGE_SIZE, type PageRequest, type RawPage, type Reader } from '../core/reader.js';
import { clockOf, type Session } from './session.js';
import { absentColumns, deniedField, FieldsDenied, readAllowed, surelyWithheld, withheldWarnings } from './withheld.js';

type Query = Record<string, string | number>;

const SCOPES = z.object({ access_scopes: z.array(z.object({ handle: z.string() })) });
const COUNT = z.object({ count: z.number().nonnegative() });
const STANDARD_CALLS_PER_SECOND = 2;
/** Enough to use the first burst too while a page takes two seconds. Each reader costs about two calls. */
const READERS_PER_CALL = 3;

export function readBucket(reply: Reply): BucketReading | undefined {
  const [, used, size] = /^(\d+)\/([1-9]\d*)$/.exec(headerOf(reply, 'x-shopify-shop-api-call-limit') ?? '') ?? [];
  // On every plan a full bucket drains in 20 seconds.
  return size ? { used: Number(used), size: Number(size), drainPerSecond: Number(size) / 20 } : undefined;
}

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

/** Only `page_info` is taken from a link, so the token never goes where a link points. */
export function nextToken(reply: Reply): string | null {
  const header = headerOf(reply, 'link');
  if (!header) return null;
  let links: LinkHeader;
  try {
    links = LinkHeader.parse(header);
  } catch {
    throw malformedError('its Link header cannot be read');
  }
  if (links.refs.length === 0 || links.refs.some(({ rel }) => !rel))
    throw malformedError('its Link header is incomplete');
  const [next] = links.rel('next');
  if (!next) return null;
  const token = URL.parse(next.uri, 'https://shop.invalid')?.searchParams.get('page_info');
  if (!token) throw malformedError('its link to the next page has no page_info');
  return token;
}

/** Good for keys, ids and times only, since other numbers may be rounded. An exact parse would take several times as long. */
function recordsOf({ body }: Reply, key: string): JsonObject[] {
  // In quotes, an id is not rounded.
  const text = body.toString().replace(/"id"\s*:\s*(\d+)(?=\s*[,}])/g, '"id":"$1"');
  const parsed = tryParse(text);
  if (parsed === undefined) throw malformedError('it is not whole JSON');
  const records: unknown = isObject(parsed) ? parsed[key] : undefined;
  if (!Array.isArray(records) || !records.every(isObject)) throw malformedError(`it has no list of ${key}`);
  return records;
}

/** REST gives an address whole or not at all. This leaves of such objects only the keys that are read. */
function withOnlyParts({ body }: Reply, key: string, parts: Map<string, string[]>): Buffer {
  if (parts.size === 0) return body;
  const page = parseExactly(body.toString()) as JsonObject;
  for (const record of page[key] as JsonObject[]) {
    for (const [name, kept] of parts) {
      const whole = record[name];
      if (isObject(whole)) record[name] = Object.fromEntries(kept.map((part) => [part, whole[part]]));
    }
  }
  return Buffer.from(stringifyExactly(page));
}

export function createRestReader(session: Session, bucket: Bucket, definition: ObjectDefinition): Reader {
  const { name, parameters } = definition.resource;
  const listPath = session.versioned(`${name}.json`);
  const { omitEmail } = session.options;

  const get = (path: string, searchParams: Query, call: Call): Promise<Reply> =>
    session.call(path, { searchParams }, { bucket, cost: 1, read: readBucket }, call);

  function expectOk(reply: Reply): Reply {
    if (reply.status !== 200) throw statusError(reply, session.secrets);
    return reply;
  }

  function parse<Shape>(reply: Reply, shape: z.ZodType<Shape>, content: string): Shape {
    const { data } = shape.safeParse(tryParse(expectOk(reply).body.toString()));
    if (!data) throw malformedError(`it holds no ${content}`);
    return data;
  }

  async function readPage(request: PageRequest, call: Call): Promise<RawPage | 'token-refused'> {
    const { selection, token, limit, scopes, columns = [] } = request;
    const visibility = { scopes, columns, omitEmail };
    // The sort is undocumented. It keeps Shopify on its index, and nothing here rests on it.
    const position: Query =
      token === null ? { ...filterOf(selection, parameters), order: 'updated_at asc' } : { page_info: token };
    const [reply, unasked] = await readAllowed(definition, 'rest', visibility, async (allowed) => {
      const answer = await get(
        listPath,
        { ...position, limit, fields: restFields(allowed, visibility).join(',') },
        call,
      );
      const denied = answer.status === 403 && deniedField(answer.body.toString());
      if (denied) throw new FieldsDenied([denied], statusError(answer, session.secrets).message);
      return answer;
    });
    if (token !== null && reply.status === 400) return 'token-refused';
    const records = recordsOf(expectOk(reply), name);
    const withheld = [...new Set([...unasked, ...absentColumns(records, definition, 'rest', visibility)])];
    const warnings = [
      ...session.versionWarnings(reply),
      ...withheldWarnings(unasked.length > 0 ? withheld : surelyWithheld(withheld, definition), definition),
    ];
    const versions = records.map((record) => versionOf(record, definition, 'rest'));
    return {
      api: 'rest',
      body: omitEmail ? withOnlyParts(reply, name, restParts(definition, visibility)) : reply.body,
      versions,
      nowMs: clockOf(reply),
      next: nextToken(reply),
      withheld,
      warnings,
    };
  }

  return {
    async grant(call) {
      const reply = await get('/admin/oauth/access_scopes.json', {}, call);
      return {
        scopes: parse(reply, SCOPES, 'scopes').access_scopes.map(({ handle }) => handle),
        nowMs: clockOf(reply),
      };
    },

    async count(range, call) {
      const reply = await get(session.versioned(`${name}/count.json`), filterOf(range, parameters), call);
      const callsPerSecond = readBucket(reply)?.drainPerSecond ?? STANDARD_CALLS_PER_SECOND;
      const { count } = parse(reply, COUNT, 'count');
      return {
        count,
        concurrency: Math.ceil(READERS_PER_CALL * callsPerSecond),
        recordsPerSecond: MAX_PAGE_SIZE * callsPerSecond,
      };
    },

    async page(request, call) {
      try {
        return await readPage(request, call);
      } catch (error) {
        if (error instanceof OversizedReply && request.limit > 1) return 'too-costly';
        throw error;
      }
    },

    async existing(ids, call) {
      const found: string[] = [];
      let position = filterOf({ ids });
      for (;;) {
        const reply = expectOk(await get(listPath, { ...position, limit: MAX_PAGE_SIZE, fields: 'id' }, call));
        found.push(...recordsOf(reply, name).map((record) => idOf(record.id, definition)));
        // Shopify ignores a filter that it cannot read, and absence from an unfiltered list proves nothing.
        if (found.length > ids.length || found.some((id) => !ids.includes(id)))
          throw malformedError('it ignores the ids asked for');
        const token = nextToken(reply);
        if (token === null) return found;
        position = { page_info: token };
      }
    },
  };
}
