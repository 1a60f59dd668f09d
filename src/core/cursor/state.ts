import type { Announced } from '../alerts/pacing.js';
import type { ClockReading } from './clock.js';
import type { EventPosition } from '../deletions/events.js';
import type { FilterState } from '../filter.js';
import type { Headway } from '../sync/sent-pages.js';
import type { Moment } from '../instants.js';
import type { Recent } from '../sync/fingerprints.js';
import type { Caller, RunCounts, RunRecord } from '../history/runs.js';

export interface Skip {
  id: string;
  reason: string;
  at: string;
}

/** What the memo mirrors. It is stored for years: a new field is optional, and any other change needs a new `format`. */
export interface CursorSummary extends FilterState {
  format: 1;
  /** The first run's start by Temporal's clock, and how far Shopify's clock was ahead of that one. */
  pinnedAt: string | null;
  skewMs: number | null;
  /** The last `SYNC_START` that a run brought. */
  askedStart: Moment | null;
  /** Where the first successful run began to read. */
  start: string | null;
  cursor: string | null;
  succeededAt: string | null;
  windowEnd: string | null;
  sawEmptyTable: boolean;
  /** The oldest first. */
  runs: RunRecord[];
  /** Stands for all closed runs that may have written: the last of their window ends and of their closing times. */
  lastWrite: { windowEnd: string; closedAt: string } | null;
  skipped: Skip[];
  /** Skips that were undone, for the next run to fetch by id. */
  refetch: Skip[];
  /** Up to where `backfill --all` was asked to load, if that was before any run had succeeded. */
  historyEnd?: string;
  /** The records that the last run found at fault. */
  culprits?: string[];
  /** The latest run's reading of Shopify's clock. */
  clock?: ClockReading;
  /** Where runs read from while that lies before the cursor, because Shopify's clock went back. */
  resumeAt?: string;
  deletions?: EventPosition;
  /** When the table that the last successful run wrote to was created. */
  tableCreatedAt?: string;
  /** The same for the table that the latest run found, which `recent` and `headway` speak of. */
  openedTable?: string;
  /** The start of the last audit that was reported as cut short. */
  reportedAudit?: string;
  /** The failures that alerts have lately told of. */
  announced?: Announced[];
}

/** What the memo leaves out only saves work, so a cursor that is restored from it loses no record. */
export interface CursorState extends CursorSummary {
  recent: Recent;
  headway?: Headway;
}

export interface BeginRequest extends Caller {
  startedAt: string;
  firstRunAt: string;
  start?: Moment;
  /** Runs that ended without saying so. */
  ended: RunRecord[];
}

export interface OpenRequest extends Caller, Pick<FilterState, 'filter'> {
  windowEnd: string;
  skewMs: number;
  workerSkewMs?: number;
  tableEmpty: boolean;
  tableCreatedAt?: string;
}

export interface Opened extends Pick<
  CursorState,
  'recent' | 'skipped' | 'refetch' | 'headway' | 'culprits' | 'resumeAt' | 'deletions'
> {
  clockWentBack?: boolean;
  /** Whether the worker has live delivery on. */
  live?: boolean;
  tableWarnings?: string[];
  filterWarnings?: string[];
  cursor: string;
  /** Another run may have sent, within BigQuery's dedupe window, any record created by this time. */
  sentUntil: string | null;
  /** A new cursor took over a table with rows by an age, which may be left from the first set-up. */
  mayLeaveGap: boolean;
}

export interface CommitRequest extends Pick<CursorState, 'recent' | 'refetch' | 'headway' | 'deletions'>, Caller {
  /** Where the run began to read, and the cursor that it earned. */
  before: string;
  after: string;
  counts: RunCounts;
  warnings: string[];
}

export interface FailRequest extends Pick<RunRecord, 'counts' | 'failure' | 'warnings'>, Caller {
  /** What a run that had opened its window leaves to the next. */
  left?: { headway: Headway; recent: Recent; culprits: string[]; refetched: Skip[] };
}

export type EndedRuns = Record<'runs' | 'audits', RunRecord[]>;

export function emptyState(): CursorState {
  return {
    format: 1,
    pinnedAt: null,
    skewMs: null,
    askedStart: null,
    start: null,
    cursor: null,
    succeededAt: null,
    windowEnd: null,
    sawEmptyTable: false,
    runs: [],
    lastWrite: null,
    skipped: [],
    refetch: [],
    recent: {},
  };
}

export function idsOf(skips: Skip[]): string[] {
  return skips.map(({ id }) => id);
}

export function summaryOf(state: CursorState): CursorSummary {
  const summary: CursorSummary & Partial<CursorState> = { ...state };
  delete summary.recent;
  delete summary.headway;
  return summary;
}
