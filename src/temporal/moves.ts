// The task queue changes with an upgrade, with a new BIGQUERY_TABLE, and when a shop enters or leaves a folder.
// The ids of workflows and schedules stay. No history is replayed: an open workflow is ended, and started again.
import {
  type Client,
  defaultPayloadConverter,
  type Payload,
  type WorkflowExecutionDescription,
  type WorkflowHandle,
} from '@temporalio/client';
import type { Config } from '../config/index.js';
import { shopInputOf, taskQueueOf } from '../config/streams.js';
import type { BackfillInput } from '../core/backfill/run.js';
import { earlier, iso, resolveMoment } from '../core/instants.js';
import type { JobInput } from '../core/job.js';
import type { Progress } from '../core/paging/scan.js';
import { describeSchedule } from './schedules.js';
import { unlessMissing } from './missing.js';
import { runOptionsOf } from './run-options.js';

/** Begins the reason with which a workflow is terminated when it goes on elsewhere. Histories store it. */
export const MOVED = 'Moved to';

type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

/** An execution's history. A page of Temporal's usual size can be over the 4 MB that its client accepts. */
export async function* eventsOf(
  { workflowService, options }: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
  maximumPageSize: number,
): AsyncGenerator<HistoryEvent> {
  const request = { namespace: options.namespace, execution: { workflowId, runId }, maximumPageSize };
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
    yield* page.history?.events ?? [];
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
}

export function argsOf(attributes?: { input?: { payloads?: Payload[] | null } | null } | null): unknown[] {
  return attributes?.input?.payloads?.map((payload) => defaultPayloadConverter.fromPayload<unknown>(payload)) ?? [];
}

/** For the cursor and the live workflow, which are started again by whoever needs them next. */
export async function endIfElsewhere(
  client: Client,
  found: WorkflowExecutionDescription,
  taskQueue: string,
): Promise<void> {
  if (found.status.name !== 'RUNNING' || found.taskQueue === taskQueue) return;
  await unlessMissing(client.workflow.getHandle(found.workflowId, found.runId).terminate(`${MOVED} ${taskQueue}`));
}

/** The input with which a new run does what is left of an open one. */
async function remainderOf(client: Client, run: WorkflowExecutionDescription): Promise<object> {
  const first = await eventsOf(client, run, 1).next();
  const started = first.done ? undefined : first.value.workflowExecutionStartedEventAttributes;
  const input = (argsOf(started)[0] ?? {}) as BackfillInput;
  // An age would now count back from a later time, and leave the start of the range out.
  const from = input.from && { at: iso(resolveMoment(input.from, run.startTime.getTime())) };
  if (run.type !== 'backfillWorkflow') return { ...input, from };
  // An execution that has only just continued as new has not shown its progress yet, but the one before it has.
  const previousRunId = run.memo?.progress ? undefined : started?.continuedExecutionRunId;
  const shown = previousRunId
    ? await unlessMissing(client.workflow.getHandle(run.workflowId, previousRunId).describe())
    : run;
  const doneBefore = (shown?.memo?.progress as Progress | undefined)?.doneBefore ?? input.doneBefore;
  return { ...input, from: from && { at: earlier(doneBefore ?? null, from.at) }, doneBefore };
}

/**
 * Ends a sync, a backfill or a verify that is open on another task queue, and starts it again on this one under the
 * same id. One call does both, so no crash can lose the work, and nobody takes the ending for a failure.
 * Says what it did.
 */
export async function restartHere(
  client: Client,
  config: Config,
  workflowId: string,
  shop: JobInput = {},
): Promise<string[]> {
  const run = await unlessMissing(client.workflow.getHandle(workflowId).describe());
  if (run?.status.name !== 'RUNNING' || run.taskQueue === taskQueueOf(config)) return [];
  const input = await remainderOf(client, run);
  await client.workflow.start(run.type, {
    ...runOptionsOf(config, run.type),
    workflowId,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    args: [{ ...input, ...shop }],
    staticSummary: 'Takes over from a run with this id on another task queue, such as that of an earlier release.',
  });
  return [`Ended ${workflowId}, which was on the task queue ${run.taskQueue}, and started it again here.`];
}

/** No worker may be left to finish a run on the former queue, and while it is open the schedule starts no other. */
export async function restartScheduledRuns(client: Client, config: Config, scheduleId: string): Promise<string[]> {
  const running = (await describeSchedule(client, scheduleId))?.info.runningActions ?? [];
  const restarts = running.map(({ workflow }) => restartHere(client, config, workflow.workflowId, shopInputOf(config)));
  return (await Promise.all(restarts)).flat();
}
