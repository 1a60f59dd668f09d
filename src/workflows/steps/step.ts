import { type ActivityOptions, CancellationScope, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Steps } from '../../activities/index.js';
import { MINUTE_MS } from '../../core/instants.js';
import type { Job } from '../../core/job.js';

/** The waits between the tries of a step, in milliseconds. */
export const RETRY = { initialInterval: 500, maximumInterval: MINUTE_MS };

/** The activities, under the summary that the Web UI shows for the step. Each request takes the job along. */
export function step(job: Job, summary: string, overrides: ActivityOptions = {}): Steps {
  const activities = proxyActivities({
    summary,
    scheduleToCloseTimeout: job.retryForMs,
    // This is how soon the steps of a killed worker go to another.
    heartbeatTimeout: '15 seconds',
    retry: RETRY,
    // Where the server has fairness on, a folder's shops take turns within a priority.
    priority: { priorityKey: job.background ? 4 : 2, fairnessKey: job.shop?.slice(0, 64) },
    ...overrides,
  });
  return new Proxy({} as Steps, {
    get: (_, name: string) => (request?: object) => activities[name]?.({ ...request, job }),
  });
}

/** One try of these steps may outlast `retryForMs`, so that bounds the number of tries instead: as many as fit in it. */
export function longStep({ retryForMs }: Job): ActivityOptions {
  const quickTries = Math.min(7, Math.log2(1 + retryForMs / RETRY.initialInterval));
  return {
    scheduleToCloseTimeout: undefined,
    scheduleToStartTimeout: Math.max(retryForMs, MINUTE_MS),
    // BigQuery gives a load job six hours.
    startToCloseTimeout: '7 hours',
    retry: { ...RETRY, maximumAttempts: 1 + Math.floor(quickTries + retryForMs / RETRY.maximumInterval) },
  };
}

/**
 * For work whose steps carry no pages. Those add little history, so an execution must also end before its timeout.
 * One that is being cancelled goes on, since the request would not reach the next.
 */
export function shouldContinueAsNew(): boolean {
  const { continueAsNewSuggested, historySize, runStartTime, runTimeoutMs } = workflowInfo();
  const isOld = Date.now() - runStartTime.getTime() > (runTimeoutMs || Infinity) / 4;
  return (
    (continueAsNewSuggested || historySize > 8_000_000 || isOld) && !CancellationScope.current().consideredCancelled
  );
}
