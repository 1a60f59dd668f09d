import { activityInfo } from '@temporalio/activity';
import { ScheduleNotFoundError } from '@temporalio/client';
import { fullName } from '../../bigquery/client.js';
import { SyncError } from '../../core/errors.js';
import { earlier, iso, MINUTE_MS } from '../../core/instants.js';
import type { ObjectName, SyncInput, Target } from '../../core/job.js';
import { streamOf } from '../../config/streams.js';
import { CursorHandle } from '../../temporal/cursor-handle.js';
import { endedRuns } from '../../temporal/ended-runs.js';
import { periodOf } from '../../temporal/schedule-period.js';
import type { CommitRequest, CursorSummary, FailRequest, Opened, OpenRequest } from '../../core/cursor/state.js';
import type { Transitions } from '../../core/cursor/rules.js';
import { windowStart } from '../../core/time-range.js';
import type { Caller } from '../../core/history/runs.js';
import { alertOnEndedRuns } from '../alerts/ended-runs.js';
import type { Shop } from '../runtime/shop.js';

type ForObject<Request> = Omit<Request, keyof Caller> & Target;

const DEFAULT_OVERLAP_MS = 5 * MINUTE_MS;

function cursorOf({ config, temporal }: Shop, object: ObjectName): CursorHandle {
  return new CursorHandle(temporal, streamOf(config, object), activityInfo().taskQueue);
}

function caller(): Caller {
  const { workflowExecution, currentAttemptScheduledTimestampMs } = activityInfo();
  const { workflowId = '', runId } = workflowExecution ?? {};
  return { workflowId, runId, at: iso(currentAttemptScheduledTimestampMs) };
}

/** The schedule's earlier runs may have timed out with no worker, before they could pin anything. */
async function firstScheduledAt({ config, temporal }: Shop, object: ObjectName): Promise<string | null> {
  try {
    const { info } = await temporal.schedule.getHandle(streamOf(config, object).id('sync')).describe();
    const first = info.numActionsTaken > info.recentActions.length ? info.createdAt : info.recentActions[0]?.takenAt;
    return first ? iso(first.getTime()) : null;
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return null;
    throw error;
  }
}

export async function begin(
  shop: Shop,
  request: SyncInput & Target & { startedAt: string },
): Promise<{ overlapMs: number; countFrom?: string }> {
  const { config, temporal } = shop;
  const { object, startedAt, start = config.start, overlapMs = config.overlapMs ?? DEFAULT_OVERLAP_MS } = request;
  const cursor = cursorOf(shop, object);
  // Before this run can say that the sync has recovered.
  await alertOnEndedRuns(shop, object);
  const { pinnedAt, runs } = await cursor.read();
  const firstRunAt = earlier(pinnedAt ?? (await firstScheduledAt(shop, object)), startedAt);
  const ended = await endedRuns(temporal, runs);
  const position = await cursor.update('begin', { ...caller(), startedAt, firstRunAt, start, ended });
  return { overlapMs, countFrom: windowStart(position, overlapMs) };
}

export async function open(shop: Shop, { object, ...request }: ForObject<OpenRequest>): Promise<Opened> {
  const opened = await cursorOf(shop, object).update('open', { ...request, ...caller() });
  if (opened) return { ...opened, live: shop.config.live !== undefined };
  const table = fullName(streamOf(shop.config, object).table);
  throw new SyncError(
    'CursorMissing',
    `${table} has rows, but Temporal has no cursor for them, and starting from now could leave a gap. ` +
      'Set SYNC_START to a time before the last good run (such as 2026-03-04), then run the sync again. ' +
      'A Temporal dev server forgets its cursors unless it has --db-filename. ' +
      "A new shop among other shops' rows needs no SYNC_START, if the sync has roles/bigquery.jobUser to look.",
  );
}

export function commit(
  shop: Shop,
  { object, ...request }: ForObject<CommitRequest>,
): Promise<ReturnType<Transitions['commit']>> {
  return cursorOf(shop, object).update('commit', { ...request, ...caller() });
}

export function recordFailure(shop: Shop, { object, ...request }: ForObject<FailRequest>): Promise<string | null> {
  return cursorOf(shop, object).update('fail', { ...request, ...caller() });
}

export function handOver(
  shop: Shop,
  { object, end, filter }: Target & Parameters<Transitions['handOver']>[1],
): Promise<string> {
  return cursorOf(shop, object).update('handOver', { end, filter });
}

export function fillGap(
  shop: Shop,
  { object, range, filter }: Target & Parameters<Transitions['fillGap']>[1],
): Promise<void> {
  return cursorOf(shop, object).update('fillGap', { range, filter });
}

/** Reads without starting or changing anything. Runs of release 0.1.0 give the object's name alone. */
export async function peekCursor(
  shop: Shop,
  target: (Target & { withPeriod?: boolean }) | ObjectName,
): Promise<Pick<CursorSummary, 'start' | 'cursor' | 'skipped' | 'filterGap'> & { periodMs?: number }> {
  const { object, withPeriod } = typeof target === 'string' ? { object: target, withPeriod: false } : target;
  const { start, cursor, skipped, filterGap } = await cursorOf(shop, object).read();
  const periodMs = withPeriod ? await periodOf(shop.temporal, streamOf(shop.config, object).id('sync')) : undefined;
  return { start, cursor, skipped, filterGap, periodMs };
}
