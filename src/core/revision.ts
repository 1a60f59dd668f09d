/**
 * The revision of the workflows, which ends the name of the task queue. A worker therefore never replays a history that
 * other code wrote: it ends the open runs of earlier revisions, and starts them again (see `temporal/upgrade.ts`).
 * Raise it with any change to the workflows or to the rules that they import. A test fails until you do.
 */
export const REVISION = 1;
