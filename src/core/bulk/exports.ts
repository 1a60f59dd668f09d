// A bulk backfill cuts its range into parts. Each is one export and one load job, so a fault costs one part.
import type { Job } from '../job.js';
import { addWarnings, type Reading } from '../paging/scan.js';
import { cut, joinSmall, type Slice } from '../paging/slices.js';
import { secondsIn } from '../spans.js';
import type { Tuning } from '../tuning.js';
import { exclusiveEnd, type TimeRange } from '../time-range.js';

/** How a backfill reads and writes: exports and load jobs, or pages and streaming inserts. */
export type Via = 'bulk' | 'pages';

/** What an export was asked for. Asking twice with the same values gives the same export. */
export interface ExportOrder {
  /** The rows' `synced_at`. No row was read earlier, so whatever another run reads meanwhile outranks them. */
  askedAt: string;
  /** Columns that it does not ask for. */
  withheld: string[];
}

/** Its `pass` counts the exports of it that came to nothing. */
export interface Part extends Slice {
  export?: ExportOrder & { id: string; completed?: boolean };
}

export interface BulkReading extends Reading {
  slices: Part[];
  /** Tells this backfill's exports and load jobs from all others. */
  key: string;
  startedAt: string;
  partsLoaded: number;
  /** The columns for whose protected fields Shopify has refused an export. */
  withheld: string[];
}

export function isBulk<Run extends { reading: Reading }>(run: Run): run is Run & { reading: BulkReading } {
  return 'partsLoaded' in run.reading;
}

/** What the steps of one part are given. */
export interface PartRequest {
  job: Job;
  key: string;
  range: TimeRange;
}

/** Why an export is of no use. Another export may be. */
export interface ExportFault {
  kind: 'too-large' | 'failed' | 'lost' | 'denied';
  /** Completes "The export ...". */
  problem: string;
  /** If it was denied: the columns to do without, and what the user is told of that. */
  withheld?: { columns: string[]; warnings: string[] };
}

/** The figures of a part that BigQuery has stored. */
export interface LoadedPart {
  read: number;
  rows: number;
  /** Records of the range that the export lacked, which were read by id. */
  recovered: number;
}

const PART_SIZE = { least: 5000, most: 50_000 };
/** Parts come out between half full and full, so a plan has at most twice as many. */
const MAX_FULL_PARTS = 200;
const PIECES = { least: 4, most: 16 };

/** Enough parts to keep every export busy, and few enough for BigQuery's 1,500 load jobs a day. */
export function partSize(total: number, lanes: number): number {
  const size = Math.min(PART_SIZE.most, Math.max(PART_SIZE.least, total / lanes));
  return Math.ceil(Math.max(size, total / MAX_FULL_PARTS));
}

export function rangeOfPart({ from, to }: Slice): TimeRange {
  return { field: 'updated_at', from, to };
}

/** Cuts by Shopify's counts, with no gap and no overlap. A stretch that looks empty still belongs to a part. */
export async function divide(
  whole: Slice,
  size: number,
  count: (range: TimeRange) => Promise<number>,
): Promise<Slice[]> {
  const seconds = secondsIn(whole);
  if (whole.expected <= size || seconds === 1) return [whole];
  const wanted = Math.max(PIECES.least, Math.ceil((2 * whole.expected) / size));
  const pieces = await Promise.all(
    cut(whole, Math.min(wanted, PIECES.most, seconds)).map(async (piece) => ({
      ...piece,
      expected: await count(rangeOfPart(piece)),
    })),
  );
  // Counts that do not shrink with their range would have it cut down to single seconds.
  if (pieces.reduce((sum, { expected }) => sum + expected, 0) > 1.5 * whole.expected) return pieces;
  const divided = await Promise.all(pieces.map((piece) => divide(piece, size, count)));
  return joinSmall(divided.flat(), size);
}

/** The oldest part that has no export, if another may run. The very oldest never waits for those after it. */
export function nextToExport({ slices }: BulkReading, { exportLanes }: Tuning): Part | undefined {
  const next = slices.find((part) => !part.export);
  const running = slices.filter((part) => part.export && !part.export.completed);
  return next === slices[0] || running.length < exportLanes ? next : undefined;
}

/** A part that is too much for Shopify is halved, and so is one that fails twice. */
export function shouldHalve({ expected, pass }: Part, { kind }: ExportFault, tuning: Tuning): boolean {
  return expected > tuning.minPartSize && (kind === 'too-large' || (kind === 'failed' && pass > 0));
}

/**
 * Puts `smaller` in place of a part whose export has failed, or else has that part exported again.
 * If it is time to give up, this changes nothing and says why.
 */
export function redoPart(
  reading: BulkReading,
  part: Part,
  fault: ExportFault,
  smaller: Slice[],
  tuning: Tuning,
): string | undefined {
  const isNewTry = smaller.length > 1 || fault.withheld !== undefined;
  const pass = isNewTry ? part.pass : part.pass + 1;
  const parts = (smaller.length > 1 ? smaller : [part]).map((each) => ({ ...each, pass, export: undefined }));
  const failed = `The export of what was updated from ${part.from} up to ${exclusiveEnd(rangeOfPart(part))} ${fault.problem}.`;
  if (pass >= tuning.maxExportTries) return `${failed} It was tried ${pass} times.`;
  if (reading.partsLoaded + parts.length + reading.slices.length - 1 > tuning.maxParts) {
    return `${failed} Smaller parts would take too many of BigQuery's 1,500 load jobs a day.`;
  }
  reading.slices = reading.slices.flatMap((other) => (other === part ? parts : other));
  reading.withheld = [...new Set([...reading.withheld, ...(fault.withheld?.columns ?? [])])];
  addWarnings(reading, fault.withheld?.warnings ?? []);
  return undefined;
}
