// Counts what Google and Temporal Cloud would bill for a piece of work.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Deployment } from './deployment.js';

export interface Usage {
  actions: number;
  historyBytes: number;
  rows: number;
  /** Each row as JSON, and as 1 KB at least. */
  rowBytes: number;
  queries: number;
}

export const NONE: Usage = { actions: 0, historyBytes: 0, rows: 0, rowBytes: 0, queries: 0 };
/** For the list of workflows to catch up. */
const SETTLE_MS = 2000;

export function combine(...terms: [times: number, usage: Usage][]): Usage {
  const sum = { ...NONE };
  for (const [times, usage] of terms)
    for (const key of Object.keys(sum) as (keyof Usage)[]) sum[key] += times * usage[key];
  return sum;
}

/** By Temporal Cloud's rules, except for heartbeats, which no history shows. */
async function actionsOf(client: Client, workflowId: string, runId: string): Promise<number> {
  const events = (await client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];
  return events.reduce((sum, event) => {
    const start = event.workflowExecutionStartedEventAttributes;
    const isScheduled = start?.searchAttributes?.indexedFields?.TemporalScheduledById && !start.continuedExecutionRunId;
    if (start) return sum + (isScheduled ? 3 : start.parentWorkflowExecution ? 2 : 1);
    const other =
      event.timerStartedEventAttributes ??
      event.workflowExecutionSignaledEventAttributes ??
      event.workflowExecutionUpdateAcceptedEventAttributes;
    return sum + (event.activityTaskStartedEventAttributes?.attempt ?? (other ? 1 : 0));
  }, 0);
}

async function usageSoFar({ client, bigquery }: Deployment): Promise<Usage> {
  await sleep(SETTLE_MS);
  const rows = bigquery.inserts.flatMap((insert) => insert.rows);
  const usage = {
    ...NONE,
    rows: rows.length,
    rowBytes: rows.reduce((sum, { json }) => sum + Math.max(1024, Buffer.byteLength(JSON.stringify(json))), 0),
    queries: bigquery.requests.filter(({ path }) => path.endsWith('/queries')).length,
  };
  for await (const { workflowId, runId } of client.workflow.list()) {
    usage.actions += await actionsOf(client, workflowId, runId);
    usage.historyBytes += (await client.workflow.getHandle(workflowId, runId).describe()).historySize ?? 0;
  }
  return usage;
}

/** Gives the function that tells what was used since it was last called. */
export async function startMeter(deployment: Deployment): Promise<() => Promise<Usage>> {
  let last = await usageSoFar(deployment);
  return async () => {
    const before = last;
    last = await usageSoFar(deployment);
    return combine([1, last], [-1, before]);
  };
}
