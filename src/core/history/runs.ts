// The cursor's list of runs. An id does not name one run: a Reset in the Web UI keeps it, and so do two triggers
// of a schedule within one second. So a step also says which execution it belongs to.

export interface RunCounts {
  read: number;
  inserted: number;
  unchanged: number;
}

export interface RunRecord {
  workflowId: string;
  /** The execution that began the run, and then the one that closed it. */
  runId?: string;
  status: 'running' | 'succeeded' | 'failed';
  startedAt: string;
  /** Set if this is a closed run taken up again by a Reset: when that one started. Its window is that old. */
  resetFrom?: string;
  closedAt: string | null;
  /** Set once the run may write. */
  windowEnd: string | null;
  /** When the table that it writes to was created. */
  tableCreatedAt?: string;
  counts: RunCounts | null;
  failure: string | null;
  warnings: string[];
}

/** Who asks for a change. Release 0.1.0 gave the id alone. */
export interface Caller {
  workflowId: string;
  runId?: string;
  /** When it asked, by Temporal's clock. A Reset of the cursor's workflow applies its updates again, and later. */
  at?: string;
}

const KEPT_RUNS = 10;

export function newRecord({ workflowId, runId }: Caller, startedAt: string): RunRecord {
  const outcome = { closedAt: null, windowEnd: null, counts: null, failure: null, warnings: [] };
  return { workflowId, runId, status: 'running', startedAt, ...outcome };
}

/** The list with one more run, and without the oldest of those that are closed. */
export function withRecord(runs: RunRecord[], record: RunRecord): RunRecord[] {
  return [...runs.filter(({ status }, index) => status === 'running' || index > runs.length - KEPT_RUNS), record];
}

export function recordOf(runs: RunRecord[], { workflowId }: Caller): RunRecord | undefined {
  return runs.findLast((run) => run.workflowId === workflowId);
}

export function isSameRun(first: RunRecord, second: RunRecord): boolean {
  return first.workflowId === second.workflowId && first.startedAt === second.startedAt;
}

/** A step from another execution than the one that closed the run comes from a Reset, which is listed as a run of its own. */
export function withReset(runs: RunRecord[], caller: Caller): RunRecord[] {
  const closed = recordOf(runs, caller);
  if (!closed?.runId || closed.status === 'running' || !caller.at || closed.runId === caller.runId) return runs;
  const { windowEnd, tableCreatedAt, resetFrom = closed.startedAt } = closed;
  return withRecord(runs, { ...newRecord(caller, caller.at), windowEnd, tableCreatedAt, resetFrom });
}
