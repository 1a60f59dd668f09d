import {
  ApplicationFailure,
  condition,
  defineQuery,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { type CursorState, memoOf } from '../core/cursor/state.js';
import { UPDATES } from '../core/cursor/updates.js';
import { SyncError } from '../core/errors.js';
import { iso } from '../core/instants.js';

const MAX_HISTORY_BYTES = 4_000_000;

/**
 * Holds the cursor of one shop and table. Its memo mirrors the state, so that it can be read with no worker, restored
 * after a termination, and taken over by a later release.
 */
export async function cursorWorkflow(state: CursorState): Promise<never> {
  let isBetweenRuns = false;
  setHandler(defineQuery('cursor'), () => state.cursor);
  for (const [name, update] of Object.entries(UPDATES)) {
    setHandler(defineUpdate<unknown, [never]>(name), (request) => {
      try {
        const result = update(state, request, iso(Date.now()));
        upsertMemo({ state: memoOf(state) });
        isBetweenRuns ||= name !== 'begin' && name !== 'open';
        return result;
      } catch (error) {
        if (!(error instanceof SyncError)) throw error;
        throw ApplicationFailure.nonRetryable(error.message, error.code, error.parts);
      }
    });
  }
  // A history of a single run keeps replay trivial in a workflow that lives for years.
  await condition(
    () => isBetweenRuns || workflowInfo().continueAsNewSuggested || workflowInfo().historySize > MAX_HISTORY_BYTES,
  );
  // An upserted memo does not survive on its own.
  return makeContinueAsNewFunc<typeof cursorWorkflow>({ memo: { state: memoOf(state) } })(state);
}
