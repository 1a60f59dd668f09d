import { ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';

/** Gives `undefined` where Temporal has no such schedule, or no such open workflow. */
export async function unlessMissing<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}
