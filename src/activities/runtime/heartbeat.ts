import { ApplicationFailure, Context } from '@temporalio/activity';
import { MINUTE_MS, SECOND_MS } from '../../core/instants.js';
import { withProgress } from '../../http/progress.js';

/** A step may be silent for longer than any one request's deadline, so that a request's own fault is the one reported. */
const PACE = { intervalMs: 2 * SECOND_MS, maxSilenceMs: 3 * MINUTE_MS };

const stages = new WeakMap<Context, string>();

/** Says what a long step is doing. It goes out with the heartbeats, which the Web UI and the terminal show. */
export function showStage(stage: string): void {
  stages.set(Context.current(), stage);
}

/**
 * Heartbeats tell Temporal that the worker lives, and bring cancellations back. A step that has stopped making progress
 * must not be kept alive by them, so its attempt fails, and Temporal starts another.
 */
export async function withHeartbeats<Result>(
  work: () => Result | Promise<Result>,
  { intervalMs, maxSilenceMs } = PACE,
): Promise<Result> {
  const context = Context.current();
  let silentMs = 0;
  let timer: NodeJS.Timeout | undefined;
  const stalled = new Promise<never>((_, reject) => {
    timer = setInterval(() => {
      silentMs += intervalMs;
      if (silentMs <= maxSilenceMs) {
        context.heartbeat(stages.get(context));
        return;
      }
      const problem = `The step ${context.info.activityType} made no progress for ${maxSilenceMs / SECOND_MS} seconds.`;
      reject(ApplicationFailure.retryable(`${problem} Check that the worker can reach both services.`, 'StepTimeout'));
    }, intervalMs);
  });
  try {
    return await Promise.race([withProgress(() => (silentMs = 0), work), stalled]);
  } finally {
    clearInterval(timer);
  }
}
