import { workflowInfo } from '@temporalio/workflow';
import type { AlertEvent } from '../../core/alerts/pacing.js';
import type { Explanation } from '../../core/errors.js';
import type { Job } from '../../core/job.js';
import { bestEffort } from '../steps/failure.js';
import { step } from '../steps/step.js';

export async function alert(
  job: Job,
  event: AlertEvent,
  { type, message }: Omit<Explanation, 'details'>,
): Promise<void> {
  const limits = { scheduleToCloseTimeout: '40 seconds', retry: { maximumAttempts: 3 } } as const;
  const { workflowId, runId } = workflowInfo();
  await bestEffort(() =>
    step(job, `alert: ${event}`, limits).alert({ event, code: type, message, run: { workflowId, runId } }),
  );
}
