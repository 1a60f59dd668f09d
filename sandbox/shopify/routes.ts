import type { LoggedRequest } from '../faults.js';
import type { Reply, Service } from '../http-server.js';
import { isObject, parseJson } from '../values.js';
import type { BulkOperations } from './bulk-operations.js';
import { listEvents } from './events-api.js';
import { answerGraphql } from './graphql-endpoint.js';
import { withIdsOf } from './ids.js';
import { countOrders, listOrders } from './rest-orders.js';
import type { Shop } from './shop.js';
import type { Tokens } from './tokens.js';

const failure = (status: number, errors: string): Reply => ({ status, body: { errors } });
const withHeaders = (reply: Reply, headers: Record<string, string>): Reply => ({
  ...reply,
  headers: { ...reply.headers, ...headers },
});

const inVersion = (version: string, reply: Reply): Reply =>
  typeof reply.body === 'string' ? { ...reply, body: withIdsOf(version, reply.body) } : reply;

export function createService(shop: Shop, tokens: Tokens, exports: BulkOperations): Service {
  async function delayed(reply: Reply): Promise<Reply> {
    await shop.latency();
    return reply;
  }

  async function handle(request: LoggedRequest, body: Buffer): Promise<Reply> {
    const { method, path } = request;
    if (method === 'POST' && path === '/admin/oauth/access_token') return delayed(tokens.grant(request, body));
    shop.stats.calls += 1;
    if (!tokens.accepts(request)) {
      return delayed(failure(401, '[API] Invalid API key or access token (unrecognized login or wrong password)'));
    }
    if (method === 'GET' && path === '/admin/oauth/access_scopes.json') {
      return delayed({ status: 200, body: { access_scopes: shop.settings.scopes.map((handle) => ({ handle })) } });
    }

    const [, version, resource] = /^\/admin\/api\/([^/]+)\/(.+)$/.exec(path) ?? [];
    if (!version || !resource) return delayed(failure(404, 'Not Found'));
    const { versions } = shop.settings;
    const served = versions.includes(version) ? version : (versions.toSorted()[0] ?? version);
    const route = `${method} ${resource}`;
    const reply = await (route === 'POST graphql.json'
      ? answerGraphql(shop, exports, request)
      : delayed(inVersion(served, answerRest(shop, route, request))));
    return withHeaders(reply, { 'X-Shopify-API-Version': served });
  }

  return { handle, annotate, commonHeaders: () => ({ Date: new Date(shop.now()).toUTCString() }) };
}

function annotate(request: LoggedRequest, body: Buffer): void {
  if (!request.path.endsWith('/graphql.json') || !request.headers['content-type']?.includes('json')) return;
  const content = parseJson(body.toString());
  if (!isObject(content) || typeof content.query !== 'string') return;
  request.graphql = { query: content.query, variables: isObject(content.variables) ? content.variables : {} };
}

function answerRest(shop: Shop, route: string, request: LoggedRequest): Reply {
  const bucket = shop.restBucket;
  if (!bucket.charge(1)) {
    shop.stats.throttled += 1;
    const message = `Exceeded ${bucket.ratePerSecond} calls per second for api client. Reduce request rates.`;
    return withHeaders(failure(429, message), { 'Retry-After': '2.0' });
  }
  const headers = { 'X-Shopify-Shop-Api-Call-Limit': `${Math.ceil(bucket.level())}/${bucket.size}` };
  if (route === 'GET events.json') return withHeaders(listEvents(shop, request), headers);
  const read = { 'GET orders.json': listOrders, 'GET orders/count.json': countOrders }[route];
  if (!read) return withHeaders(failure(404, 'Not Found'), headers);
  const reply = shop.hasScope('read_orders')
    ? read(shop, request)
    : failure(403, '[API] This action requires merchant approval for read_orders scope.');
  return withHeaders(reply, headers);
}
