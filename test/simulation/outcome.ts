import { CancelledFailure, TerminatedFailure, WorkflowFailedError, type WorkflowHandle } from '@temporalio/client';
import type { BackfillReport } from '../../src/core/backfill/run.js';
import type { SyncReport } from '../../src/core/sync/run.js';
import type { VerifyReport } from '../../src/core/verify/report.js';
import type { Run } from './run.js';

/**
 * The ids of the steps whose results a failed run had before it stopped. The first fault that is no rejection stops it,
 * and it does not wait for the steps that are then under way.
 */
export async function stepsFinished(handle: WorkflowHandle): Promise<Set<string>> {
  const events = (await handle.fetchHistory()).events ?? [];
  const stop = events.findIndex((event) => {
    const failed = event.activityTaskFailedEventAttributes;
    if (failed) return failed.failure?.applicationFailureInfo?.type !== 'BigQueryInsertErrors';
    return event.activityTaskTimedOutEventAttributes ?? event.workflowExecutionCancelRequestedEventAttributes;
  });
  const untilStop = stop < 0 ? events : events.slice(0, stop);
  // A result reaches the workflow's code with its next task.
  const lastTask = untilStop.findLastIndex((event) => event.workflowTaskStartedEventAttributes);
  const ids = untilStop.slice(0, lastTask).flatMap(({ activityTaskCompletedEventAttributes: completed }) => {
    const scheduled = completed && events[Number(completed.scheduledEventId) - 1];
    return scheduled?.activityTaskScheduledEventAttributes?.activityId ?? [];
  });
  return new Set(ids);
}

/** Waits for a run, and puts its end in the model's terms. `fromMs` is where a backfill or repair was told to begin. */
export async function outcomeOf(handle: WorkflowHandle, fromMs: number): Promise<Pick<Run, 'report' | 'failure'>> {
  try {
    const report: SyncReport | BackfillReport | VerifyReport = await handle.result();
    const common = { fromMs, skipped: report.skipped.map(({ id }) => id), warnings: report.warnings };
    if ('window' in report)
      return { report: { ...common, endMs: Date.parse(report.window.to), cursorMs: Date.parse(report.cursor) } };
    const verdict = 'differences' in report && { differences: report.differences, newer: report.newer };
    return { report: { ...common, ...verdict, endMs: Date.parse(report.to) - 1000, cursorMs: NaN } };
  } catch (error) {
    if (!(error instanceof WorkflowFailedError)) throw error;
    const { cause } = error;
    const message = cause?.message ?? '';
    if (cause instanceof CancelledFailure) return { failure: { type: 'Cancelled', message } };
    if (cause instanceof TerminatedFailure) return { failure: { type: 'Terminated', message } };
    return { failure: { type: (cause as { type?: string }).type ?? String(cause?.name), message } };
  }
}
