import { activityInfo, sleep } from '@temporalio/activity';
import { SyncError } from '../../core/errors.js';
import type { FetchRequest, Page } from '../../core/page.js';
import { MAX_PAGE_SIZE, type RawPage } from '../../core/reader.js';
import { checkAnswer } from '../../shopify/answers.js';
import { malformedError } from '../../shopify/errors.js';
import type { Context } from '../runtime/context.js';

export interface Answer {
  raw: RawPage;
  /** What a check against the request made of it. `nextLimit` is the size of page that Shopify did give. */
  page: Omit<Page, 'packed' | 'fetchedAt'>;
}

/** Gives `null` if Shopify refuses the page token. A page that is too much for Shopify is asked for smaller. */
export async function readPage(context: Context, { waitMs, ...request }: FetchRequest): Promise<Answer | null> {
  if (waitMs) await sleep(waitMs);
  const { job, reader, call } = context;
  const { token, limit } = request;
  const selection = 'ids' in request.selection ? { ids: request.selection.ids.slice(0, limit) } : request.selection;
  // One failure of a full page is more likely bad luck than a page that is too heavy.
  const mayShrink = limit > 1 && (activityInfo().attempt > 1 || limit < MAX_PAGE_SIZE);
  const raw = await reader
    .page({ selection, token, limit, scopes: job.scopes, columns: job.columns }, call)
    .catch((error: unknown) => {
      if (mayShrink && error instanceof SyncError && error.code === 'ShopifyUnavailable') return 'too-costly' as const;
      throw error;
    });
  if (raw === 'token-refused' && 'ids' in selection) throw malformedError('it refuses its own page link');
  if (raw === 'token-refused') return null;
  if (raw === 'too-costly') return readPage(context, { ...request, limit: Math.ceil(limit / 4) });
  if (token !== null && raw.next === token) throw malformedError('its next page is the same page');
  const { api, next, withheld } = raw;
  const ids = raw.versions.map(({ id }) => id);
  return { raw, page: { api, ids, next, withheld, nextLimit: limit, ...checkAnswer(selection, raw) } };
}
