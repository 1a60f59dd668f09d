import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.js';
import { MINUTE_MS } from '../../core/instants.js';
import type { Job } from '../../core/job.js';

/** The waits between the tries of a step, in milliseconds. */
export const RETRY = { initialInterval: 500, maximumInterval: MINUTE_MS };

/** The activities, under the summary that the Web UI shows for the step. */
export function step(job: Job, summary: string, overrides: ActivityOptions = {}): Activities {
  return proxyActivities<Activities>({
    summary,
    scheduleToCloseTimeout: job.retryForMs,
    // This is how soon the steps of a killed worker go to another.
    heartbeatTimeout: '15 seconds',
    retry: RETRY,
    // Where the server has fairness on, a folder's shops take turns within a priority.
    priority: { priorityKey: job.background ? 4 : 2, fairnessKey: job.shop?.slice(0, 64) },
    ...overrides,
  });
}
