import {
  type Client,
  WithStartWorkflowOperation,
  WorkflowNotFoundError,
  type WorkflowStartOptions,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { SyncError } from '../core/errors.js';
import type { Stream } from '../config/streams.js';
import { type CursorState, type CursorSummary, emptyState, summaryOf } from '../core/cursor/state.js';
import type { Transitions } from '../core/cursor/rules.js';
import { terminationReason } from './ended-runs.js';

type CursorWorkflow = (state: CursorState) => Promise<never>;

/** Tells a removal from any other termination, after which the cursor is restored. Histories store it. */
const REMOVED = 'Removed with shopify-bq schedule --remove';

/** One stream's cursor workflow, seen from outside. */
export class CursorHandle {
  private readonly workflowId: string;

  constructor(
    private readonly client: Client,
    stream: Stream,
    private readonly taskQueue: string,
  ) {
    this.workflowId = stream.id('cursor');
  }

  /** Reads the memo, so it needs no worker, and works on a terminated cursor too. */
  async read(): Promise<CursorSummary> {
    try {
      const { memo, status, runId } = await this.client.workflow.getHandle(this.workflowId).describe();
      const stored = memo?.state as { format: number } | undefined;
      if (!stored || (status.name === 'TERMINATED' && (await this.wasRemoved(runId)))) return summaryOf(emptyState());
      if (stored.format === 1) return stored as CursorSummary;
      throw new SyncError(
        'CursorMissing',
        `The cursor has format ${stored.format}, from a later release. Upgrade this installation.`,
      );
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return summaryOf(emptyState());
      throw error;
    }
  }

  /** Starts the workflow if it is not running, with whatever the last one left in its memo. */
  async update<Name extends keyof Transitions>(
    name: Name,
    request: Parameters<Transitions[Name]>[1],
  ): Promise<ReturnType<Transitions[Name]>> {
    const state = await this.read();
    await this.leaveOtherQueue();
    const startWorkflowOperation = new WithStartWorkflowOperation<CursorWorkflow>(
      'cursorWorkflow',
      this.startOptions(state),
    );
    try {
      return await this.client.workflow.executeUpdateWithStart<
        CursorWorkflow,
        ReturnType<Transitions[Name]>,
        [unknown]
      >(name, {
        args: [request],
        startWorkflowOperation,
      });
    } catch (error) {
      // An update that was cut short by continue-as-new fails too, and is worth another try.
      const refusal =
        error instanceof WorkflowUpdateFailedError ? (error.cause as { type?: string } | undefined) : undefined;
      if (refusal instanceof Error && (refusal.type === 'Usage' || refusal.type === 'CursorMissing'))
        throw new SyncError(refusal.type, refusal.message);
      throw error;
    }
  }

  /** Ends the cursor for good, with no need of a worker, and returns its last state. */
  async remove(): Promise<CursorSummary> {
    const summary = await this.read();
    // Only a running workflow can be given the reason, and someone may have terminated this one.
    await this.client.workflow.start<CursorWorkflow>('cursorWorkflow', this.startOptions(summary));
    await this.client.workflow.getHandle(this.workflowId).terminate(REMOVED);
    return summary;
  }

  /** A new BIGQUERY_TABLE renames the task queue, and keeps the cursors of the other objects. */
  private async leaveOtherQueue(): Promise<void> {
    try {
      const { status, taskQueue, runId } = await this.client.workflow.getHandle(this.workflowId).describe();
      if (status.name === 'RUNNING' && taskQueue !== this.taskQueue)
        await this.client.workflow.getHandle(this.workflowId, runId).terminate(`Moved to ${this.taskQueue}`);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }

  private startOptions(
    state: CursorSummary,
  ): WorkflowStartOptions<CursorWorkflow> & { workflowIdConflictPolicy: 'USE_EXISTING' } {
    return {
      workflowId: this.workflowId,
      taskQueue: this.taskQueue,
      workflowIdConflictPolicy: 'USE_EXISTING',
      args: [{ ...state, recent: {} }],
      memo: { state },
      staticSummary: 'Holds the cursor. Leave it running.',
    };
  }

  private async wasRemoved(runId: string): Promise<boolean> {
    return (await terminationReason(this.client.workflow.getHandle(this.workflowId, runId))) === REMOVED;
  }
}
