import type { z } from 'zod';
import { SyncError } from '../core/errors.js';
import { isObject, tryParse } from '../core/json.js';
import type { PageRequest } from '../core/reader.js';
import { excerpt, maskEmails, maskSecrets } from '../core/redact.js';
import type { Reply } from '../http/request.js';

export const ACCESS_REMEDY =
  "Give the app the scope it lacks and access to protected customer data, then update the app's installation.";

const ACCESS_REMEDIES: Record<number, string> = {
  401: 'Check SHOPIFY_ACCESS_TOKEN or the client credentials, and that the app is installed on this shop.',
  402: 'The shop is frozen. Its owner must settle the Shopify bill.',
  403: ACCESS_REMEDY,
  404: 'Check SHOPIFY_SHOP and SHOPIFY_API_VERSION.',
  423: 'The shop is locked. Its owner must contact Shopify support.',
  430: "Shopify took the request for a threat. Wait, and contact Shopify support about this machine's address.",
};

/** What a reader can work around, with a smaller page or by starting from the first one. */
type Refusal = 'too-costly' | 'token-refused';

export class OversizedReply extends SyncError {}

export class QueryFault extends SyncError {
  constructor(
    code: 'ShopifyAccess' | 'ShopifyRequest',
    /** What Shopify said against a GraphQL query, and the line of the query that it meant. */
    readonly complaint: { said: string; line?: number; refusal?: Refusal },
    remedy: string,
  ) {
    super(code, `${complaint.said} ${remedy}`);
  }
}

/** Throws the error again, unless there is a way around it. A page of one record cannot be made smaller. */
export function refusalOf(error: unknown, { limit }: PageRequest): Refusal {
  const refusal =
    error instanceof OversizedReply ? 'too-costly' : error instanceof QueryFault && error.complaint.refusal;
  if (!refusal || (refusal === 'too-costly' && limit <= 1)) throw error;
  return refusal;
}

export function quote(words: string, secrets: Iterable<string>): string {
  return excerpt(maskEmails(maskSecrets(words, secrets)));
}

/** The status, with Shopify's own explanation if it gave one in JSON. */
export function describeReply({ status, body }: Reply, secrets: Iterable<string>): string {
  const parsed = tryParse(body.toString());
  const said = isObject(parsed) ? (parsed.errors ?? parsed.error_description ?? parsed.error) : undefined;
  if (said === undefined) return `HTTP ${status}`;
  return `HTTP ${status}: ${quote(typeof said === 'string' ? said : JSON.stringify(said), secrets)}`;
}

export function statusError(reply: Reply, secrets: Iterable<string>): SyncError {
  const { status } = reply;
  const answered = `Shopify answered ${describeReply(reply, secrets)}.`;
  const remedy = ACCESS_REMEDIES[status];
  if (remedy) return new SyncError('ShopifyAccess', `${answered} ${remedy}`);
  if (status === 429) return throttledError();
  if (status >= 500 || status === 408 || status < 300) {
    return new SyncError('ShopifyUnavailable', `${answered} If it lasts, check Shopify's status.`);
  }
  if (status < 400) {
    const cause = "Redirects are not followed. Set SHOPIFY_SHOP to the shop's current myshopify.com domain.";
    return new SyncError('ShopifyAccess', `${answered} ${cause}`);
  }
  return new SyncError('ShopifyRequest', `${answered} Check SHOPIFY_API_VERSION, or try the other SHOPIFY_API.`);
}

export function throttledError(): SyncError {
  const remedy = 'Give other programs an app of their own, since each app has its own rate limit.';
  return new SyncError('ShopifyThrottled', `Shopify keeps throttling this app. ${remedy}`);
}

export function malformedError(problem: string): SyncError {
  const remedy = 'If it lasts, look for a proxy between the worker and Shopify.';
  return new SyncError('ShopifyUnavailable', `Shopify's reply is not what its API promises: ${problem}. ${remedy}`);
}

/** A part of a reply, which must have this shape. `content` names it in the error. */
export function expect<Shape>(shape: z.ZodType<Shape>, value: unknown, content: string): Shape {
  const result = shape.safeParse(value);
  if (!result.success) throw malformedError(`it holds no ${content}`);
  return result.data;
}
