import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf, SyncError } from '../core/errors.js';
import type { Target } from '../core/job.js';
import { maskSecrets } from '../core/redact.js';
import { addressed } from '../core/suggestions.js';
import { alert } from './alerts/send.js';
import { BULK_ACTIVITIES } from './bulk/index.js';
import { check, count } from './check.js';
import { compareStretch, markDeleted } from './verify/compare.js';
import { begin, commit, fillGap, handOver, open, peekCursor, recordFailure } from './cursor/updates.js';
import { compareDailySales } from './verify/daily-sales.js';
import type { Shop } from './runtime/shop.js';
import { confirmDeletions, listDeletions } from './deletions/tombstones.js';
import { fetchPage } from './fetch-page.js';
import { compare, findDeleted } from './former-verify.js';
import { withHeartbeats } from './runtime/heartbeat.js';
import { insertChunk } from './insert-chunk.js';
import { checkLive, tendLive } from './live/checks.js';
import { listIds } from './verify/list-ids.js';
import { map } from './map.js';
import { queryPart, queryUncovered, surveyTable } from './verify/stored.js';

// These names are activity types, which histories store.
const ACTIVITIES = {
  begin,
  check,
  open,
  count,
  fetchPage,
  map,
  insertChunk,
  commit,
  recordFailure,
  alert,
  peekCursor,
  fillGap,
  handOver,
  surveyTable,
  queryPart,
  listIds,
  queryUncovered,
  compareStretch,
  markDeleted,
  compareDailySales,
  compare,
  findDeleted,
  listDeletions,
  confirmDeletions,
  checkLive,
  tendLive,
  ...BULK_ACTIVITIES,
};

type Implementation = (shop: Shop, request: never) => unknown;
export type Activities = {
  [Name in keyof typeof ACTIVITIES]: (
    request: Parameters<(typeof ACTIVITIES)[Name]>[1],
  ) => Promise<Awaited<ReturnType<(typeof ACTIVITIES)[Name]>>>;
};

/** A fresh failure with no cause, since a library's error may hold a whole request. */
function toFailure(error: unknown, { shopify, config }: Shop): ApplicationFailure {
  if (error instanceof ApplicationFailure) return error;
  const message = addressed(maskSecrets(messageOf(error), shopify.secrets), config.folder);
  if (!(error instanceof SyncError)) return ApplicationFailure.create({ message, type: 'Unexpected' });
  return ApplicationFailure.create({
    message,
    type: error.code,
    nonRetryable: !error.retryable,
    details: error.details,
  });
}

/** `findShop` gives the clients of the shop with a key, which a request holds beside its object or in its job. */
export function createActivities(findShop: (key: Target['shop']) => Shop): Activities {
  const bind = (implementation: Implementation) => async (request: never) => {
    const { job, shop: key } = request as Partial<Target> & { job?: Target };
    const shop = findShop(job?.shop ?? key);
    const { cancellationSignal } = Context.current();
    // Each of a step's many calls waits on it, which Node would take for a leak.
    setMaxListeners(0, cancellationSignal);
    try {
      // A worker that is stopping no longer runs the cursor's workflow, so an update of it must not be waited for.
      return await shop.temporal.withAbortSignal(cancellationSignal, () =>
        withHeartbeats(() => implementation(shop, request)),
      );
    } catch (error) {
      cancellationSignal.throwIfAborted();
      throw toFailure(error, shop);
    }
  };
  return Object.fromEntries(
    Object.entries(ACTIVITIES).map(([name, implementation]) => [name, bind(implementation)]),
  ) as Activities;
}
