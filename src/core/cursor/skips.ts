// The records that an operator has set aside, and those whose skip was undone.
import type { CursorState, Skip } from './state.js';
import { SyncError } from '../errors.js';

/** Release 0.1.0 sent one `id` at a time. */
export type SkipRequest = { ids: string[] } | { id: string };

export const MAX_SKIPS = 1000;
const MAX_SKIP_BYTES = 350_000;
/** The limit for requests of release 0.1.0, whose refusals an open cursor may replay. */
const FORMER_MAX_SKIPS = 100;

function idsIn(request: SkipRequest): string[] {
  return 'ids' in request ? request.ids : [request.id];
}

export function skip(state: CursorState, request: SkipRequest & { reason: string }, now: string): void {
  const ids = idsIn(request);
  const isOther = ({ id }: Skip): boolean => !ids.includes(id);
  const skipped = [...state.skipped.filter(isOther), ...ids.map((id) => ({ id, reason: request.reason, at: now }))];
  const refetch = state.refetch.filter(isOther);
  const limit = 'ids' in request ? MAX_SKIPS : FORMER_MAX_SKIPS;
  if (skipped.length > limit) {
    const problem = `At most ${limit} can be set aside, and ${state.skipped.length} are already.`;
    throw new SyncError('Usage', `${problem} Mend their cause, and undo some.`);
  }
  if (new TextEncoder().encode(JSON.stringify([skipped, refetch])).length > MAX_SKIP_BYTES)
    throw new SyncError('Usage', 'The cursor has no room for so many skips with this reason. Give a shorter one.');
  Object.assign(state, { skipped, refetch });
}

export function unskip(state: CursorState, request: SkipRequest, now: string): void {
  const undone = idsIn(request).map((id) => {
    const skip = [...state.skipped, ...state.refetch].find((other) => other.id === id);
    if (!skip) throw new SyncError('Usage', `${id} is not set aside. shopify-bq status lists what is.`);
    return skip;
  });
  const isOther = (skip: Skip): boolean => !undone.includes(skip);
  state.skipped = state.skipped.filter(isOther);
  state.refetch = [...state.refetch.filter(isOther), ...undone.map((undo) => ({ ...undo, at: now }))];
}
