import { z } from 'zod';
import { SyncError } from '../core/errors.js';
import { tryParse } from '../core/json.js';
import type { Network } from '../core/network.js';
import { describeReply, expect, statusError } from './errors.js';
import { send } from './http.js';

export type Credentials = { accessToken: string } | { clientId: string; clientSecret: string };

const GRANT = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number().default(Infinity) });
const RENEW_AFTER_SHARE = 0.9;

/** Hands out the permanent token, or one from the client credentials grant, renewed before it expires. */
export class Tokens {
  /** Everything that must be masked in a message. */
  readonly secrets: Set<string>;
  private current?: { token: string; renewAtMs: number };
  private renewal?: Promise<string>;

  constructor(
    private readonly origin: string,
    private readonly credentials: Credentials,
    private readonly network: Network = {},
  ) {
    this.secrets = new Set(['accessToken' in credentials ? credentials.accessToken : credentials.clientSecret]);
  }

  async get(): Promise<string> {
    if ('accessToken' in this.credentials) return this.credentials.accessToken;
    if (this.current && Date.now() < this.current.renewAtMs) return this.current.token;
    const { clientId, clientSecret } = this.credentials;
    return (this.renewal ??= this.renew(clientId, clientSecret).finally(() => (this.renewal = undefined)));
  }

  /** Forgets a token that Shopify refused, and tells whether another can be had. */
  discard(token: string): boolean {
    if (this.current?.token === token) this.current = undefined;
    return 'clientId' in this.credentials;
  }

  private async renew(clientId: string, clientSecret: string): Promise<string> {
    const form = { grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret };
    const reply = await send(new URL('/admin/oauth/access_token', this.origin), { method: 'POST', form }, this.network);
    if ([400, 401, 403].includes(reply.status)) {
      const remedy = reply.body.includes('shop_not_permitted')
        ? "It says shop_not_permitted: create the app in the shop's own organisation."
        : 'Check SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET, and that the app is installed on this shop.';
      const refused = `Shopify refused the client credentials (${describeReply(reply, this.secrets)}).`;
      throw new SyncError('ShopifyAccess', `${refused} ${remedy}`);
    }
    if (reply.status !== 200) throw statusError(reply, this.secrets);
    const data = expect(GRANT, tryParse(reply.body.toString()), 'access token');
    this.secrets.add(data.access_token);
    this.current = { token: data.access_token, renewAtMs: Date.now() + data.expires_in * 1000 * RENEW_AFTER_SHARE };
    return data.access_token;
  }
}
