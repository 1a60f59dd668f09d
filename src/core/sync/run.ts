// What one sync has done so far. The workflow takes the steps, and these rules keep the books.
import { leadingFault } from '../rejected.js';
import { idsOf, type Opened, type Skip } from '../cursor/state.js';
import type { DeletedIds } from '../deletions/events.js';
import type { RunCounts } from '../history/runs.js';
import type { Explanation } from '../errors.js';
import { type Headway, NO_HEADWAY, type SentPage } from './sent-pages.js';
import type { Job, ObjectName } from '../job.js';
import { type Reading, warningsOf } from '../paging/scan.js';
import type { Span } from '../spans.js';

/** It is carried across continue-as-new. Runs of release 0.1.0 lack the fields of `Books`: see `resume`. */
export interface SyncRun extends Omit<Opened, keyof Books>, Books {
  job: Job;
  reading: Reading;
  overlapMs: number;
  /** The cursor that the rows acknowledged so far would earn. */
  highest: string;
  inserted: number;
  unchanged: number;
  /** How many records were marked as deleted. */
  deleted?: number;
  /** The deletion events, if they were listed while the pages were read. */
  events?: DeletedIds;
}

interface Books {
  /** What earlier runs delivered. Its `owed` shrinks as this run delivers them. */
  headway: Headway;
  /** The records that the last run found at fault and this one has not tried yet, and those that this one found. */
  culprits: string[];
  blamed: string[];
  /** The fault that the run will fail with, once it has delivered everything else. */
  fault?: Explanation;
  /** This run's acknowledged pages, and the stretches of those that were not. */
  sent: SentPage[];
  held: Span[];
  /** The unskipped records that this run has delivered. */
  refetched: string[];
  /** The records that were due by id, and that Shopify did not show. */
  absent?: string[];
  /** The latest time of a fingerprint that did not fit. */
  forgotten: string | null;
}

export interface SyncReport extends RunCounts {
  summary: string;
  object: ObjectName;
  window: { from: string; to: string };
  /** Present if the run has marked some records as deleted. */
  deleted?: number;
  previousCursor: string;
  cursor: string;
  skipped: Skip[];
  warnings: string[];
}

/** Fills in the books that a run has not begun yet. */
export function resume(run: Omit<SyncRun, keyof Books> & Partial<Books>): SyncRun {
  const headway = run.headway ?? NO_HEADWAY;
  return { culprits: [], blamed: [], sent: [], held: [], refetched: [], forgotten: null, ...run, headway };
}

export function openingWarnings({
  cursor,
  mayLeaveGap,
  clockWentBack,
  resumeAt,
  tableWarnings = [],
  filterWarnings = [],
}: Opened): string[] {
  const gap =
    `The table has rows from before this cursor, which SYNC_START put at ${cursor}. ` +
    'If the last good run was earlier, run shopify-bq verify --repair --from that time.';
  const clock =
    `Shopify's clock has gone back, so the run reads from ${resumeAt ?? cursor}, with the cursor at ${cursor}. ` +
    'A row that was stamped meanwhile can outrank a later edit: run shopify-bq verify --repair.';
  return [...(mayLeaveGap ? [gap] : []), ...(clockWentBack ? [clock] : []), ...tableWarnings, ...filterWarnings];
}

/** The cursor may have passed a record while it was skipped, so one whose skip was undone is due by its id. */
export function unskipped({ refetch, headway }: SyncRun): string[] {
  return idsOf(refetch).filter((id) => !headway.owed.includes(id));
}

/**
 * The records that earlier runs left owing, in two groups: those that were only stopped by others, and the culprits.
 * BigQuery stores nothing of a request with one bad row, so the groups must not share one.
 */
export function owedGroups({ headway, culprits, blamed, skipped }: SyncRun): string[][] {
  const left = new Set([...idsOf(skipped), ...blamed]);
  const due = headway.owed.filter((id) => !left.has(id));
  return [due.filter((id) => !culprits.includes(id)), due.filter((id) => culprits.includes(id))];
}

export function noteCulprits(run: SyncRun, fault: Explanation, culprits: string[]): void {
  run.fault = leadingFault(run.fault, fault);
  run.blamed = [...new Set([...run.blamed, ...culprits])];
}

export function countsOf({ reading, inserted, unchanged }: SyncRun): RunCounts {
  return { read: reading.read, inserted, unchanged };
}

export function reportOf(run: SyncRun, cursor: string): SyncReport {
  const { job, reading, skipped, inserted, unchanged, deleted } = run;
  const marked = deleted ? ` Marked ${deleted} as deleted.` : '';
  const { read, range } = reading;
  return {
    summary: `Read ${read} ${job.object}: ${inserted} inserted, ${unchanged} unchanged.${marked} The cursor is at ${cursor}.`,
    object: job.object,
    ...countsOf(run),
    ...(deleted ? { deleted } : {}),
    window: { from: range.from, to: range.to },
    previousCursor: run.cursor,
    cursor,
    skipped,
    warnings: warningsOf(run),
  };
}
