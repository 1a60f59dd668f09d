import {
  type Client,
  type ScheduleDescription,
  TerminatedFailure,
  type WorkflowExecutionDescription,
  WorkflowFailedError,
  type WorkflowHandle,
} from '@temporalio/client';
import { messageOf } from '../core/errors.js';
import { iso } from '../core/instants.js';
import { excerpt } from '../core/redact.js';
import { isSameRun, newRecord, type RunRecord } from '../core/history/runs.js';
import { unlessMissing } from './missing.js';
import { describeSchedule } from './schedules.js';

/** Why `schedule --remove` terminates a run, which is no failure to report. */
export const SYNC_REMOVED = 'The sync was removed';

const OPEN = ['RUNNING', 'CONTINUED_AS_NEW', 'PAUSED'];

/** Gives `undefined` unless the execution was terminated. */
export async function terminationReason(
  client: Client,
  run: WorkflowExecutionDescription,
): Promise<string | undefined> {
  if (run.status.name !== 'TERMINATED') return undefined;
  const error = await failureOf(client.workflow.getHandle(run.workflowId, run.runId));
  return error instanceof TerminatedFailure ? error.message : undefined;
}

function failureOf(handle: WorkflowHandle): Promise<Error | undefined> {
  return handle.result().then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof WorkflowFailedError) return error.cause;
      throw error;
    },
  );
}

/** `only` are the endings that count, by Temporal's names for them. */
async function endOf(client: Client, run: RunRecord, only?: string[]): Promise<RunRecord[]> {
  const found = await unlessMissing(client.workflow.getHandle(run.workflowId).describe());
  if (!found) {
    const failure = 'The run ended, and Temporal no longer knows how.';
    return only ? [] : [{ ...run, status: 'failed', closedAt: iso(Date.now()), failure }];
  }
  const { status, runId, closeTime = new Date() } = found;
  if (only ? !only.includes(status.name) : OPEN.includes(status.name)) return [];
  const closed = { ...run, runId, closedAt: iso(closeTime.getTime()) };
  // It has committed since these records were read, or a Reset of the cursor's workflow has lost its commit.
  if (status.name === 'COMPLETED') return [{ ...closed, status: 'succeeded' }];
  const reason = await terminationReason(client, found);
  const how = `${status.name.toLowerCase().replace('_', ' ')}${reason ? ` (${excerpt(reason, 200)})` : ''}`;
  return [{ ...closed, status: 'failed', failure: `The run ended as ${how}.` }];
}

function withOutlook(run: RunRecord): RunRecord {
  return { ...run, failure: run.failure && [run.failure, ' The cursor stayed, and the next run reads on from it.'] };
}

/** A run that is terminated or times out cannot tell the cursor. This finds those, as closed records. */
export async function endedRuns(client: Client, runs: RunRecord[]): Promise<RunRecord[]> {
  const open = runs.filter(({ status }) => status === 'running');
  return (await Promise.all(open.map((run) => endOf(client, run)))).flat().map(withOutlook);
}

function scheduledRuns(schedule: ScheduleDescription | undefined, since?: string): RunRecord[] {
  return (schedule?.info.recentActions ?? [])
    .filter(({ takenAt }) => since === undefined || takenAt.getTime() > Date.parse(since))
    .map(({ action, takenAt }) => newRecord(action.workflow, iso(takenAt.getTime())));
}

/** A schedule's runs that started after `since`, and were terminated or timed out, perhaps before any worker saw them. */
export async function cutShortRuns(client: Client, scheduleId: string, since?: string): Promise<RunRecord[]> {
  const started = scheduledRuns(await describeSchedule(client, scheduleId), since);
  return (await Promise.all(started.map((run) => endOf(client, run, ['TERMINATED', 'TIMED_OUT'])))).flat();
}

/** Why the last scheduled run failed, if it could not tell the cursor, as on a worker that lacks the shop's file. */
export async function unrecordedFailure(
  client: Client,
  schedule: ScheduleDescription,
  known: RunRecord[],
): Promise<string | undefined> {
  const last = scheduledRuns(schedule, known.at(-1)?.startedAt).at(-1);
  if (!last || known.some(({ workflowId }) => workflowId === last.workflowId)) return undefined;
  if ((await endOf(client, last, ['FAILED'])).length === 0) return undefined;
  return `The scheduled run of ${last.startedAt} failed. ${messageOf(await failureOf(client.workflow.getHandle(last.workflowId)))}`;
}

/** The records as they truly stand, the newest first. */
export async function currentRuns(client: Client, runs: RunRecord[]): Promise<RunRecord[]> {
  const ended = await endedRuns(client, runs);
  return runs.map((run) => ended.find((other) => isSameRun(run, other)) ?? run).reverse();
}

/** What a running run is retrying just now. */
export async function lastFaultOf(
  client: Client,
  { workflowId, status }: Pick<RunRecord, 'workflowId' | 'status'>,
): Promise<string | null> {
  if (status !== 'running') return null;
  const { raw } = await client.workflow.getHandle(workflowId).describe();
  const step = raw.pendingActivities?.find(({ lastFailure }) => lastFailure?.message);
  return step
    ? `Retrying ${step.activityType?.name ?? 'a step'}, attempt ${step.attempt ?? 0}: ${step.lastFailure?.message ?? ''}`
    : null;
}
