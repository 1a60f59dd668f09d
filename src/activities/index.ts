import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { type Explanation, partsOf, SyncError } from '../core/errors.js';
import type { Target } from '../core/job.js';
import { mapProse, render } from '../core/message.js';
import { maskSecrets } from '../core/redact.js';
import { alert } from './alerts/send.js';
import { cancelExports, startExport, watchExport } from './bulk/exports.js';
import { loadSlice } from './bulk/load.js';
import { check } from './check.js';
import { begin, commit, fillGap, joinHistory, open, peekCursor, recordFailure } from './cursor/updates.js';
import { confirmDeletions, listDeletions } from './deletions/tombstones.js';
import { fetchPage } from './fetch-page.js';
import { insertChunk } from './insert-chunk.js';
import { checkLive, tendLive } from './live/checks.js';
import { map } from './map.js';
import { count, planSlices } from './paging/plan.js';
import { withHeartbeats } from './runtime/heartbeat.js';
import type { Shop } from './runtime/shop.js';
import { compareRows } from './verify/compare.js';
import { compareDailySales } from './verify/daily-sales.js';
import { listIds } from './verify/list-ids.js';
import { queryIdRange, queryUncovered, surveyTable } from './verify/stored.js';

const ACTIVITIES = {
  ...{ check, fetchPage, map, insertChunk },
  ...{ begin, open, commit, recordFailure, peekCursor, fillGap, joinHistory },
  ...{ planSlices, count },
  ...{ listDeletions, confirmDeletions },
  ...{ surveyTable, queryIdRange, listIds, queryUncovered, compareRows, compareDailySales },
  ...{ checkLive, tendLive },
  ...{ startExport, watchExport, loadSlice, cancelExports },
  alert,
};

type Implementation = (shop: Shop, request: never) => unknown;
export type Activities = {
  [Name in keyof typeof ACTIVITIES]: (
    request: Parameters<(typeof ACTIVITIES)[Name]>[1],
  ) => Promise<Awaited<ReturnType<(typeof ACTIVITIES)[Name]>>>;
};

/** A fresh failure with no cause, since a library's error may hold a whole request. The workflow reads its one detail. */
function toFailure(error: unknown, { shopify, config }: Shop, object?: string): ApplicationFailure {
  if (error instanceof ApplicationFailure) return error;
  const known = error instanceof SyncError ? error : undefined;
  const message = mapProse(partsOf(error), (text) => maskSecrets(text, shopify.secrets));
  const explanation: Explanation = { type: known?.code ?? 'Unexpected', message, details: known?.details ?? [] };
  return ApplicationFailure.create({
    message: render(message, { folder: config.folder, object }),
    type: explanation.type,
    nonRetryable: known?.retryable === false,
    details: [explanation],
  });
}

/** `findShop` gives the clients of the shop with a key, which a request holds beside its object or in its job. */
export function createActivities(findShop: (key: Target['shop']) => Shop): Activities {
  const bind = (implementation: Implementation) => async (request: never) => {
    const target: Target = (request as { job?: Target }).job ?? request;
    const shop = findShop(target.shop);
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
      throw toFailure(error, shop, target.object);
    }
  };
  return Object.fromEntries(
    Object.entries(ACTIVITIES).map(([name, implementation]) => [name, bind(implementation)]),
  ) as Activities;
}
