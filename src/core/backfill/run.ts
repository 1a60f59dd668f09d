import type { BulkRun, Via } from '../bulk/exports.js';
import type { Skip } from '../cursor/state.js';
import type { Moment } from '../instants.js';
import type { JobInput, ObjectName } from '../job.js';
import type { ScanningRun } from '../paging/scan.js';

/** It needs either `from`, or `all` for the whole history. */
export interface BackfillInput extends JobInput {
  all?: boolean;
  from?: Moment;
  to?: Moment;
  /** By pages unless it says otherwise. */
  via?: Via;
  /** Set by an upgrade: the run that this one replaces had delivered everything before this time. */
  doneBefore?: string;
}

export interface BackfillRun extends ScanningRun, Partial<Pick<BulkRun, 'bulk'>> {
  skipped: Skip[];
  inserted: number;
  /** Whether a change of the filter has left a gap, which this run may fill. */
  hasGap: boolean;
}

export interface BackfillReport {
  summary: string;
  object: ObjectName;
  from: string;
  to: string;
  via: Via;
  read: number;
  inserted: number;
  skipped: Skip[];
  warnings: string[];
}
