import { randomBytes } from 'node:crypto';
import type { LoggedRequest } from '../faults.js';
import type { Reply } from '../http-server.js';
import { isObject, parseJson } from '../values.js';
import type { ShopifySettings } from './options.js';

export const clientId = 'sandbox-client-id';
export const clientSecret = 'shpss_sandbox_client_secret';
export const permanentToken = 'shpat_sandbox_permanent_token';

/** The client credentials grant, and the check of what it issued. */
export class Tokens {
  readonly issued: string[] = [];
  readonly #expiryTimesMs = new Map<string, number>();
  readonly #settings: ShopifySettings;

  constructor(settings: ShopifySettings) {
    this.#settings = settings;
  }

  grant(request: LoggedRequest, body: Buffer): Reply {
    const text = body.toString();
    const isJson = request.headers['content-type']?.includes('json');
    const form = isJson ? parseJson(text) : Object.fromEntries(new URLSearchParams(text));
    if (!isObject(form) || form.grant_type !== 'client_credentials') {
      return { status: 400, body: { error: 'unsupported_grant_type' } };
    }
    if (form.client_id !== clientId || form.client_secret !== clientSecret) {
      return { status: 400, body: { error: 'invalid_client', error_description: 'Client authentication failed' } };
    }
    const { scopes, tokenLifetimeSeconds } = this.#settings;
    const token = `shpat_${randomBytes(16).toString('hex')}`;
    this.issued.push(token);
    this.#expiryTimesMs.set(token, this.#now() + tokenLifetimeSeconds * 1000);
    return { status: 200, body: { access_token: token, scope: scopes.join(','), expires_in: tokenLifetimeSeconds } };
  }

  accepts(request: LoggedRequest): boolean {
    const token = String(request.headers['x-shopify-access-token']);
    return token === permanentToken || this.#now() < (this.#expiryTimesMs.get(token) ?? -Infinity);
  }

  expireAll(): void {
    this.#expiryTimesMs.clear();
  }

  #now(): number {
    return Date.now() + this.#settings.clockOffsetMs;
  }
}
