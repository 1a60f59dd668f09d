import { type Client, ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import type { Config } from '../config/index.js';
import { type Stream, streamOf, taskQueueOf } from '../config/streams.js';
import type { Hint } from '../core/live/notices.js';
import { SECOND_MS } from '../core/instants.js';
import { OBJECT_NAMES, type ObjectName, targetOf } from '../core/job.js';
import { LIVE_PACE, type LiveInput, type LiveSummary, NOTHING_YET } from '../core/live/batch.js';
import type { Recent } from '../core/sync/fingerprints.js';
import { isScheduleOf } from './moves.js';
import { runOptionsOf, syncInputOf } from './run-options.js';

export interface Subscribed {
  object: ObjectName;
  url: string;
}

/** Shopify waits five seconds for its answer. */
const SIGNAL_WITHIN_MS = 4 * SECOND_MS;
const HAND_OVER_WITHIN_MS = 20 * SECOND_MS;

async function unlessMissing<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

/** One stream's live workflow, seen from outside. */
export class LiveHandle {
  private readonly workflowId: string;
  private queueChecked = false;

  constructor(
    private readonly client: Client,
    private readonly config: Config,
    private readonly stream: Stream,
  ) {
    this.workflowId = stream.id('live');
  }

  /** Returns once Temporal has the hints. It starts the workflow if that is not running, for whatever reason. */
  async send(hints: Hint[], pace = LIVE_PACE): Promise<void> {
    const { client, config, stream, workflowId } = this;
    const { taskQueue, workflowRunTimeout: batchTimeoutMs, workflowTaskTimeout } = runOptionsOf(config);
    const target = targetOf({ ...syncInputOf(config, stream), object: stream.object });
    const input: LiveInput = { ...target, retryForMs: config.retryForMs, batchTimeoutMs, pace };
    await client.withDeadline(Date.now() + SIGNAL_WITHIN_MS, async () => {
      if (!this.queueChecked) await this.leaveOtherQueue();
      await client.workflow.signalWithStart('liveWorkflow', {
        workflowId,
        taskQueue,
        workflowTaskTimeout,
        args: [input],
        signal: 'hints',
        signalArgs: [hints, input],
        staticSummary: 'Delivers what webhooks announce. Leave it running.',
      });
    });
  }

  /** Reads the memo, so it needs no worker. */
  async read(): Promise<LiveSummary> {
    const description = await unlessMissing(this.client.workflow.getHandle(this.workflowId).describe());
    const summary = description?.memo?.live as LiveSummary | undefined;
    if (!summary || description?.status.name === 'RUNNING') return summary ?? NOTHING_YET;
    return { ...summary, waiting: 0, waitingSince: null, leftToSync: summary.leftToSync + summary.waiting };
  }

  /** Takes over the fingerprints of the rows that were delivered live since the last time. */
  async handOver(): Promise<Recent> {
    await this.leaveOtherQueue();
    const handle = this.client.workflow.getHandle(this.workflowId);
    const recent = this.client.withDeadline(Date.now() + HAND_OVER_WITHIN_MS, () =>
      handle.executeUpdate<Recent, []>('handOver'),
    );
    return (await unlessMissing(recent)) ?? {};
  }

  /** The address that `schedule` last subscribed for this stream, which the stream's schedule notes. */
  async subscribedUrl(): Promise<string | undefined> {
    const schedule = await unlessMissing(this.client.schedule.getHandle(this.stream.id('sync')).describe());
    if (!schedule || !isScheduleOf(this.config, schedule)) return undefined;
    return schedule.action.memo?.webhookUrl as string | undefined;
  }

  async noteSubscribedUrl(webhookUrl: string | undefined): Promise<void> {
    if (webhookUrl === (await this.subscribedUrl())) return;
    await this.client.schedule.getHandle(this.stream.id('sync')).update((schedule) => ({
      ...schedule,
      action: { ...schedule.action, memo: webhookUrl === undefined ? {} : { webhookUrl } },
    }));
  }

  async remove(reason: string): Promise<void> {
    await unlessMissing(this.client.workflow.getHandle(this.workflowId).terminate(reason));
  }

  /** A new BIGQUERY_TABLE renames the task queue, and the other objects keep the ids of their workflows. */
  private async leaveOtherQueue(): Promise<void> {
    const taskQueue = taskQueueOf(this.config);
    const found = await unlessMissing(this.client.workflow.getHandle(this.workflowId).describe());
    if (found?.status.name === 'RUNNING' && found.taskQueue !== taskQueue)
      await unlessMissing(
        this.client.workflow.getHandle(this.workflowId, found.runId).terminate(`Moved to ${taskQueue}`),
      );
    this.queueChecked = true;
  }
}

/** The webhooks that `schedule` has set up for these settings' tables, whatever the settings now say of them. */
export async function readSubscribed(client: Client, config: Config): Promise<Subscribed[]> {
  const found = await Promise.all(
    OBJECT_NAMES.map(async (object) => {
      const url = await new LiveHandle(client, config, streamOf(config, object)).subscribedUrl();
      return url === undefined ? [] : [{ object, url }];
    }),
  );
  return found.flat();
}
