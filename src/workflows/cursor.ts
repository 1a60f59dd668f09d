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
import { SyncError } from '../core/errors.js';
import { iso } from '../core/instants.js';
import { type CursorState, summaryOf } from '../core/cursor/state.js';
import { transitions } from '../core/cursor/rules.js';

/** An open cursor is replayed with this value, so it never changes. */
const MAX_HISTORY_BYTES = 4_000_000;

/** Holds one stream's cursor. Its memo mirrors the state, so that it can be read with no worker and after a termination. */
export async function cursorWorkflow(state: CursorState): Promise<never> {
  let settled = false;
  setHandler(defineQuery('cursor'), () => state.cursor);
  for (const [name, transition] of Object.entries(transitions)) {
    setHandler(defineUpdate<unknown, [never]>(name), (request) => {
      try {
        const result = transition(state, request, iso(Date.now()));
        upsertMemo({ state: summaryOf(state) });
        settled ||= name !== 'begin' && name !== 'open';
        return result;
      } catch (error) {
        throw error instanceof SyncError ? ApplicationFailure.nonRetryable(error.message, error.code) : error;
      }
    });
  }
  // A history of a single run keeps replay trivial in a workflow that lives for years.
  await condition(
    () => settled || workflowInfo().continueAsNewSuggested || workflowInfo().historySize > MAX_HISTORY_BYTES,
  );
  // An upserted memo does not survive on its own.
  return makeContinueAsNewFunc<typeof cursorWorkflow>({ memo: { state: summaryOf(state) } })(state);
}
