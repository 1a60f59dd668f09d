import { type Announced, withAnnouncement } from '../alerts/pacing.js';
import { asItGoesNow, type ClockReading, wentBack } from './clock.js';
import type {
  BeginRequest,
  CommitRequest,
  CursorState,
  EndedRuns,
  FailRequest,
  Opened,
  OpenRequest,
  Skip,
} from './state.js';
import { SyncError } from '../errors.js';
import { fillGap, type Filter, isWithin, noteFilter } from '../filter.js';
import { NO_HEADWAY } from '../sync/sent-pages.js';
import { sentUntil } from '../sync/insert-ids.js';
import { earlier, floorToSecond, iso, later, resolveMoment } from '../instants.js';
import { newTableWarnings } from './table.js';
import { type Caller, isSameRun, newRecord, recordOf, type RunRecord, withRecord, withReset } from '../history/runs.js';
import { skip, unskip } from './skips.js';
import { BEGINNING } from '../time-range.js';

function lostTrack(): SyncError {
  const message =
    'The cursor was removed or moved back during this run, so the run cannot move it. Run the sync again.';
  return new SyncError('CursorMissing', message);
}

function runOf(state: CursorState, caller: Caller): RunRecord {
  state.runs = withReset(state.runs, caller);
  const run = recordOf(state.runs, caller);
  if (!run) throw lostTrack();
  return run;
}

function noteWrite(state: CursorState, windowEnd: string, closedAt: string): void {
  const last = state.lastWrite;
  state.lastWrite = {
    windowEnd: later(last?.windowEnd ?? null, windowEnd),
    closedAt: later(last?.closedAt ?? null, closedAt),
  };
}

function close(state: CursorState, caller: Caller, outcome: Partial<RunRecord>, closedAt: string): void {
  const run = recordOf(state.runs, caller);
  if (run?.status !== 'running') return;
  Object.assign(run, outcome, { runId: caller.runId ?? run.runId, closedAt: caller.at ?? closedAt });
  if (run.windowEnd !== null) noteWrite(state, run.windowEnd, closedAt);
}

/** Until a run has succeeded, the cursor is `SYNC_START` or else the first run's start by Shopify's clock. It is never after `historyEnd`. */
function placeCursor(state: CursorState): string {
  if (state.pinnedAt === null) throw lostTrack();
  if (state.succeededAt === null || state.cursor === null) {
    const start = state.askedStart ?? { ageMs: 0 };
    const startMs = floorToSecond(resolveMoment(start, Date.parse(state.pinnedAt) + (state.skewMs ?? 0)));
    state.cursor = state.start = earlier(state.historyEnd ?? null, iso(startMs));
  }
  return state.cursor;
}

function positionOf(state: CursorState): string {
  return earlier(state.resumeAt ?? null, placeCursor(state));
}

/** Notes a run's reading of Shopify's clock. If that has gone back, runs must read from before the cursor. */
function noteClock(state: CursorState, run: RunRecord, reading: ClockReading, now: string): boolean {
  const success = state.runs.findLast(({ status }) => status === 'succeeded');
  const position = positionOf(state);
  const isAhead = state.succeededAt !== null && Date.parse(position) > Date.parse(reading.windowEnd);
  // A cursor of release 0.1.0 has no reading, and its last success stands in for one.
  const atMs = Date.parse(success?.startedAt ?? state.succeededAt ?? now);
  const before =
    state.clock ?? (isAhead ? { windowEnd: position, skewMs: Date.parse(position) - atMs, atMs } : reading);
  if (reading.atMs < before.atMs) {
    if (wentBack(reading, before)) throw lostTrack();
    return false;
  }
  state.clock = reading;
  if (!isAhead && !wentBack(before, reading)) return false;
  state.resumeAt = earlier(position, asItGoesNow(before, reading));
  state.windowEnd = null;
  delete state.headway;
  // Whatever the open runs have read, their times no longer count.
  for (const other of state.runs) {
    if (other === run || other.status !== 'running' || other.windowEnd === null) continue;
    noteWrite(state, other.windowEnd, now);
    other.windowEnd = null;
  }
  return true;
}

/** What earlier runs delivered is gone from a table that has been created anew, or emptied. */
function noteTable(state: CursorState, { tableCreatedAt, tableEmpty }: OpenRequest): void {
  const isAnother = state.openedTable !== undefined && state.openedTable !== tableCreatedAt;
  state.openedTable = tableCreatedAt;
  if (!isAnother && !(tableEmpty && state.headway)) return;
  state.recent = {};
  state.headway &&= { ...NO_HEADWAY, owed: state.headway.owed };
}

/** Only the run with the latest window knows what the table's newest rows are. */
function takesLead(state: CursorState, windowEnd: string): boolean {
  state.windowEnd = later(state.windowEnd, windowEnd);
  return state.windowEnd === windowEnd;
}

function dropRefetched(state: CursorState, refetched: Skip[]): void {
  state.refetch = state.refetch.filter(({ id, at }) => !refetched.some((done) => done.id === id && done.at === at));
}

/** The changes that the cursor workflow accepts. Each may arrive twice, since activities are retried. */
export const transitions = {
  begin(state: CursorState, request: BeginRequest, now: string): string {
    const { workflowId, startedAt, firstRunAt, start, ended } = request;
    state.pinnedAt = earlier(state.pinnedAt, firstRunAt);
    // A run that brings none must not give up the history that a failed one was asked for.
    if (state.succeededAt === null) state.askedStart = start ?? state.askedStart;
    for (const { workflowId: id, runId, status, failure, closedAt } of ended)
      close(state, { workflowId: id, runId }, { status, failure }, closedAt ?? now);
    // A retry of this step replaces its record. Any other record with this id is of a run that has ended.
    state.runs = state.runs.filter(
      (run) => run.workflowId !== workflowId || (request.runId && run.runId !== request.runId),
    );
    const namesake = recordOf(state.runs, request);
    close(state, { workflowId }, { status: 'failed', failure: 'The run was reset, or ended without saying so.' }, now);
    // A run that was reset to its beginning brings the start of the one that it replaces.
    const isReset = namesake !== undefined && Date.parse(namesake.startedAt) >= Date.parse(startedAt);
    state.runs = withRecord(state.runs, newRecord(request, isReset ? (request.at ?? now) : startedAt));
    return positionOf(state);
  },

  /** Gives `null` if a new cursor meets rows that it cannot account for, and nobody has said where to begin. */
  open(state: CursorState, request: OpenRequest, now: string): Opened | null {
    const { windowEnd, skewMs, workerSkewMs, tableEmpty } = request;
    const run = runOf(state, request);
    state.skewMs ??= skewMs;
    state.sawEmptyTable ||= tableEmpty;
    let mayLeaveGap = false;
    if (state.succeededAt === null && !state.sawEmptyTable) {
      if (!state.askedStart && !state.historyEnd) return null;
      mayLeaveGap = !state.historyEnd && 'ageMs' in (state.askedStart ?? {});
      // Whoever wrote those rows may have done so a moment ago.
      noteWrite(state, windowEnd, now);
    }
    // A run of release 0.1.0 brings no reading of its own, and its cursor must replay as it did.
    const atMs = Date.parse(windowEnd) - skewMs;
    const stepped = workerSkewMs !== undefined && noteClock(state, run, { windowEnd, skewMs: workerSkewMs, atMs }, now);
    noteTable(state, request);
    run.windowEnd = windowEnd;
    run.tableCreatedAt = request.tableCreatedAt;
    const { lastWrite, recent, skipped, refetch, headway, culprits = [] } = state;
    const others = state.runs.filter((other) => other !== run && other.status === 'running');
    const openEnds = others.flatMap((other) => other.windowEnd ?? []);
    const sent = sentUntil(openEnds, lastWrite, now);
    const cursor = placeCursor(state);
    const resumeAt = state.resumeAt && positionOf(state);
    const clockWentBack = stepped || (resumeAt !== undefined && Date.parse(cursor) > Date.parse(windowEnd));
    const deletions = state.deletions ?? { readTo: state.start ?? cursor, handled: [] };
    const stored = { deletions, recent, skipped, refetch, headway, culprits };
    return {
      cursor,
      resumeAt,
      clockWentBack,
      sentUntil: sent,
      mayLeaveGap,
      tableWarnings: newTableWarnings(state, request.tableCreatedAt),
      filterWarnings: noteFilter(
        state,
        request.filter,
        state.historyEnd ? BEGINNING.at : (state.start ?? cursor),
        windowEnd,
      ),
      ...stored,
    };
  },

  commit(state: CursorState, request: CommitRequest, now: string): { cursor: string; recovered: boolean } {
    const { before, after, recent, headway, refetch, counts, warnings } = request;
    const run = runOf(state, request);
    if (run.windowEnd === null || state.cursor === null) throw lostTrack();
    const position = earlier(state.resumeAt ?? null, state.cursor);
    // Another first run, with an earlier SYNC_START, has put the cursor before what this run read.
    if (Date.parse(before) > Date.parse(position)) throw lostTrack();
    const previous = state.runs.findLast((other) => other !== run && other.status !== 'running');
    const reached = later(position, after);
    state.cursor = later(state.cursor, reached);
    state.resumeAt = Date.parse(reached) < Date.parse(state.cursor) ? reached : undefined;
    if (takesLead(state, run.windowEnd)) Object.assign(state, { recent, headway, culprits: undefined });
    dropRefetched(state, refetch);
    state.deletions = request.deletions ?? state.deletions;
    // A commit that is repeated is no new success, and a run that was reset has read only as far as the first did.
    const at = run.resetFrom ?? request.at ?? now;
    state.succeededAt = run.status === 'running' ? later(state.succeededAt, at) : (state.succeededAt ?? at);
    if (run.status === 'running' && !run.resetFrom) state.tableCreatedAt = run.tableCreatedAt;
    close(state, request, { status: 'succeeded', counts, warnings }, now);
    return {
      cursor: state.cursor,
      recovered: previous?.status === 'failed' && (!run.resetFrom || previous.workflowId === run.workflowId),
    };
  },

  /** The cursor stays. A run's headway replaces the last whole, since what is done and what is owed belong together. */
  fail(state: CursorState, request: FailRequest, now: string): string | null {
    const { left, counts, failure, warnings } = request;
    state.runs = withReset(state.runs, request);
    const run = recordOf(state.runs, request);
    const holds = run?.status === 'running' && run.tableCreatedAt === state.openedTable;
    if (left && holds && run.windowEnd && takesLead(state, run.windowEnd)) {
      const { refetched, ...kept } = left;
      Object.assign(state, kept);
      dropRefetched(state, refetched);
    }
    close(state, request, { status: 'failed', counts, failure, warnings }, now);
    return state.cursor;
  },

  /** Records syncs and audits that were cut short, and gives those that were not known to have failed. */
  end(state: CursorState, { runs, audits }: EndedRuns, now: string): EndedRuns {
    const news = runs.filter((ended) => {
      const { workflowId, runId, status, failure, closedAt } = ended;
      const known = recordOf(state.runs, ended);
      if (!known) state.runs = withRecord(state.runs, ended);
      else if (known.status !== 'running' || !isSameRun(known, ended)) return false;
      close(state, { workflowId, runId }, { status, failure }, closedAt ?? now);
      return status === 'failed';
    });
    const reportedMs = Date.parse(state.reportedAudit ?? iso(0));
    const unreported = audits.filter(({ startedAt }) => Date.parse(startedAt) > reportedMs);
    state.reportedAudit = unreported.at(-1)?.startedAt ?? state.reportedAudit;
    return { runs: news, audits: unreported };
  },

  /** Live delivery may write before the first run has seen the table. */
  noteEmptyTable(state: CursorState): void {
    state.sawEmptyTable = true;
  },

  /** A backfill of all history meets the sync at `end`. Gives the time up to which it must load to leave no gap. */
  handOver(state: CursorState, { end, filter }: { end: string; filter?: Filter }): string {
    if (state.succeededAt !== null) return later(state.start, end);
    // A first sync with a wider filter must learn that history was read with this one.
    if (isWithin(filter, state.filter)) state.filter = filter;
    state.historyEnd = earlier(state.historyEnd ?? null, end);
    return end;
  },

  noteAlert(state: CursorState, latest: Announced): void {
    state.announced = withAnnouncement(state.announced ?? [], latest);
  },

  fillGap,
  skip,
  unskip,
};

export type Transitions = typeof transitions;
