import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  isCancellation,
  log,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { Explanation } from '../../core/errors.js';
import { type Job, targetOf } from '../../core/job.js';
import { step } from './step.js';

/** Digs the real cause out from under "Activity task failed". */
export function explain(error: unknown): Explanation {
  if (isCancellation(error)) return { type: 'Cancelled', message: 'The run was cancelled.', details: [] };
  const activity = error instanceof ActivityFailure ? error.activityType : undefined;
  let cause = error;
  while ((cause instanceof ActivityFailure || cause instanceof TimeoutFailure) && cause.cause) cause = cause.cause;
  if (cause instanceof ApplicationFailure) {
    const retried =
      activity && !cause.nonRetryable ? `\nThe step ${activity} was retried until SYNC_RETRY_FOR ran out.` : '';
    return { type: cause.type ?? 'Unexpected', message: cause.message + retried, details: cause.details ?? [] };
  }
  if (cause instanceof TimeoutFailure) {
    const remedy = 'Check that a worker is running and can reach both services.';
    return {
      type: 'StepTimeout',
      message: `The step ${activity ?? ''} did not finish within SYNC_RETRY_FOR. ${remedy}`,
      details: [],
    };
  }
  return {
    type: 'Unexpected',
    message: `${String(cause)}. This is a fault in the sync itself: please report it.`,
    details: [],
  };
}

export function failureOf({ type, message, details }: Explanation): ApplicationFailure {
  return ApplicationFailure.create({ type, message, details, nonRetryable: true });
}

/** The error that closes the workflow, so that the cause stands at the top of the run in the Web UI. */
export function closingError(error: unknown, explanation: Explanation): unknown {
  return isCancellation(error) ? error : failureOf(explanation);
}

/** For steps that report on a run, and must never change its outcome. */
export async function bestEffort<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await CancellationScope.nonCancellable(work);
  } catch (error) {
    log.warn('A report on the run was not delivered', { error: explain(error).message });
    return undefined;
  }
}

export async function alert(
  job: Job,
  event: 'failed' | 'recovered' | 'audit-failed' | 'live-failed',
  message: string,
): Promise<void> {
  const limits = { scheduleToCloseTimeout: '40 seconds', retry: { maximumAttempts: 3 } } as const;
  await bestEffort(() => step(job, `alert: ${event}`, limits).alert({ ...targetOf(job), event, message }));
}
