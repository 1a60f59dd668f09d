import { activityInfo } from '@temporalio/activity';
import { SyncError } from '../core/errors.js';
import type { FetchRequest, Page } from '../core/page.js';
import { MAX_PAGE_SIZE } from '../core/reader.js';
import { maskEmails } from '../core/redact.js';
import { OBJECTS } from '../objects/index.js';
import { malformedError } from '../shopify/errors.js';
import { checkAnswer } from '../shopify/answers.js';
import { callOf, readerOf, type Shop } from './runtime/shop.js';

/** Leaves room, in a payload of 2 MB, for the record to grow as a row. */
const MAX_RECORD_BYTES = 1_700_000;

/** Gives `null` if Shopify refuses the page token. A page that is too much for either side is asked for smaller. */
export async function fetchPage(shop: Shop, request: FetchRequest): Promise<Page | null> {
  const { config, packer } = shop;
  const { job, token, maxBytes } = request;
  // One failure of a full page is more likely bad luck than a page that is too heavy.
  const mayShrink = activityInfo().attempt > 1 || request.limit < MAX_PAGE_SIZE;

  for (let { limit } = request; ;) {
    const selection = 'ids' in request.selection ? { ids: request.selection.ids.slice(0, limit) } : request.selection;
    const raw = await readerOf(shop, job)
      .page({ selection, token, limit, scopes: job.scopes, columns: job.columns }, callOf(job))
      .catch((error: unknown) => {
        if (mayShrink && limit > 1 && error instanceof SyncError && error.code === 'ShopifyUnavailable')
          return 'too-costly' as const;
        throw error;
      });
    if (raw === 'token-refused' && 'ids' in selection) throw malformedError('it refuses its own page link');
    if (raw === 'token-refused') return null;
    if (raw === 'too-costly') {
      limit = Math.ceil(limit / 4);
      continue;
    }
    if (token !== null && raw.next === token) throw malformedError('its next page is the same page');
    const fetchedAt = new Date().toISOString();
    const ids = raw.versions.map(({ id }) => id);
    const packed = packer.pack(config.shopify.omitEmail ? maskEmails(raw.body.toString()) : raw.body);
    const fitting = Math.max(1, Math.floor((0.8 * maxBytes * ids.length) / packed.length));
    if (packed.length > maxBytes && ids.length > 1 && limit > 1) {
      limit = Math.min(fitting, limit - 1);
      continue;
    }
    const nextLimit = Math.min(MAX_PAGE_SIZE, 2 * limit, ids.length > 0 ? fitting : Infinity);
    const { api, next, withheld } = raw;
    const page = { ids, fetchedAt, api, next, nextLimit, withheld, ...checkAnswer(selection, raw) };
    if (packed.length <= MAX_RECORD_BYTES) return { ...page, packed };
    const nothing = JSON.stringify({ [OBJECTS[job.object].resource.name]: [] });
    return { ...page, oversized: ids, packed: packer.pack(nothing) };
  }
}
