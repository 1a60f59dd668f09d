import { isCancellation } from '@temporalio/workflow';
import { culpritsOf } from '../../core/rejected.js';
import { idsOf } from '../../core/cursor/state.js';
import {
  type DeletedIds,
  type EventPosition,
  eventsFrom,
  lackingVersionColumns,
  positionAfter,
} from '../../core/deletions/events.js';
import { earlier } from '../../core/instants.js';
import { type Job, targetOf } from '../../core/job.js';
import { addWarnings } from '../../core/paging/scan.js';
import { listIds } from '../../core/redact.js';
import { aimed } from '../../core/suggestions.js';
import { noteCulprits, type SyncRun } from '../../core/sync/run.js';
import { tuningOf } from '../../core/tuning.js';
import { explain } from '../steps/failure.js';
import { step } from '../steps/step.js';

interface Marked {
  /** The ids that Shopify no longer shows, and those of them that the 60-day limit may only be hiding. */
  absent: string[];
  hidden: string[];
  marked: number;
}

const MAX_CARRIED_EVENTS = 1000;
const NET = 'shopify-bq verify --repair and SYNC_AUDIT find deletions too.';

/** Takes hints of deletion, from webhooks or events. Only a record that Shopify no longer has is marked. */
export async function markDeleted(job: Job, ids: string[]): Promise<Marked> {
  const { idsPerPage } = tuningOf(job);
  const result: Marked = { absent: [], hidden: [], marked: 0 };
  for (let index = 0; index < ids.length; index += idsPerPage) {
    const asked = ids.slice(index, index + idsPerPage);
    const { absent, hidden, chunks } = await step(job, `confirm ${asked.length} deletions`).confirmDeletions({
      job,
      ids: asked,
    });
    for (const chunk of chunks) {
      await step(job, `${chunk.rows} deletions`).insertChunk({ ...targetOf(job), chunk });
      result.marked += chunk.rows;
    }
    result.absent.push(...absent);
    result.hidden.push(...hidden);
  }
  return result;
}

export function hiddenWarning(job: Job, ids: string[]): string {
  return (
    `Some ${job.object} are said to be deleted, but the 60-day limit may only hide them, so they are not marked: ${listIds(ids)}. ` +
    aimed('Give the app read_all_orders, and run shopify-bq verify --repair.', job)
  );
}

function listEvents({ job, reading, overlapMs }: SyncRun, { readTo }: EventPosition): Promise<DeletedIds> {
  const from = eventsFrom(earlier(readTo, reading.range.to), overlapMs);
  const limits = { retry: { maximumAttempts: 3, initialInterval: 500 } };
  return step(job, `deletions since ${from}`, limits).listDeletions({ job, from });
}

/** Saves a long run the wait at its end, where it asks again if this fails or gives too much to carry. */
export async function listDeletionsAhead(run: SyncRun): Promise<void> {
  const { job, reading, deletions } = run;
  const isLong = (reading.total ?? 0) > tuningOf(job).maxSliceSize;
  if (!deletions || !isLong || lackingVersionColumns(job.columns).length > 0) return;
  const events = await listEvents(run, deletions).catch(() => undefined);
  if (events && events.ids.length <= MAX_CARRIED_EVENTS) run.events = events;
}

/**
 * Marks what Shopify's events say was deleted since the last run, and what was due by id and not shown.
 * Where the events or the table cannot be read, the run warns and keeps its place in them, for a later run.
 */
export async function followDeletionEvents(run: SyncRun): Promise<void> {
  const { job, reading, deletions } = run;
  // A run of release 0.1.0 has no place in the events.
  if (!deletions || !job.columns.includes('deleted_at')) return;
  const warn = (problem: string): void => addWarnings(reading, [`${problem} ${NET}`]);
  const lacking = lackingVersionColumns(job.columns);
  if (lacking.length > 0) {
    warn(`Deletions are not marked: the table lacks ${lacking.join(', ')}.`);
    return;
  }

  let events: DeletedIds;
  try {
    events = run.events ?? (await listEvents(run, deletions));
  } catch (error) {
    if (isCancellation(error)) throw error;
    warn(`The deletion events of ${job.object} could not be read. ${firstLineOf(error)}`);
    return;
  }

  const left = new Set([...deletions.handled, ...idsOf(run.skipped)]);
  try {
    const { absent, hidden, marked } = await markDeleted(
      job,
      [...new Set([...events.ids, ...(run.absent ?? [])])].filter((id) => !left.has(id)),
    );
    const handled = new Set([...deletions.handled, ...absent]);
    run.deletions = positionAfter(
      reading.range.to,
      events.ids.filter((id) => handled.has(id)),
    );
    run.deleted = marked;
    if (hidden.length > 0) addWarnings(reading, [hiddenWarning(job, hidden)]);
    if (!events.complete) warn(`Over ${events.ids.length} ${job.object} were deleted, and the rest are not marked.`);
  } catch (error) {
    const fault = explain(error);
    const culprits = culpritsOf(fault);
    // A mark that is rejected fails the run as any row does, and its record can be skipped.
    if (culprits) noteCulprits(run, fault, culprits);
    // Marking needs the right to query, which the rest of the run does not.
    else if (fault.type === 'BigQueryAccess') warn(`Deleted ${job.object} could not be marked. ${firstLineOf(error)}`);
    else throw error;
  }
}

function firstLineOf(error: unknown): string {
  return explain(error).message.split('\n', 1).join();
}
