// What one verify covers, and the rules that keep its repair from doing harm.
import { DAY_MS, earlier, type Moment } from '../instants.js';
import type { JobInput } from '../job.js';
import { command, type Message } from '../message.js';
import { rangeOf, type SearchRange } from '../time-range.js';

export interface VerifyInput extends JobInput {
  /** By default, all that the table holds. For the audit, how far back it compares on most days. */
  from?: Moment;
  to?: Moment;
  created?: boolean;
  repair?: boolean;
  /** Lets a repair mark any number of records as deleted. The audit ignores it. */
  allowMassDeletion?: boolean;
  /** Makes this the audit. Nobody is watching, so a failure goes to the alert webhook. */
  scheduled?: boolean;
}

/** Which stored records are compared by content. An end that is left out is open. */
export type Scope = Pick<SearchRange, 'field'> & Partial<SearchRange>;

/** The stored records that one query gives. Those outside the scope are only looked for in Shopify. */
export interface IdRange {
  standing: 'inside' | 'outside';
  afterId: string;
  lastId: string;
  size: number;
}

/** A finished query, whose rows any worker can read from any index. */
export interface QueryResult {
  jobId: string;
  location?: string;
  rows: number;
  bytesBilled: number;
}

/** The records whose first row in a result has an index from `start` and below `end`. */
export interface RowRange {
  start: number;
  end: number;
  /** Set once some of them are done: the ids of the others. */
  left?: string[];
}

/** What the table holds for a shop. */
export interface Survey {
  idRanges: IdRange[];
  /** The earliest times among the newest rows. */
  firstUpdated: string | null;
  firstCreated: string | null;
  bytesBilled: number;
}

/** What decides whether a record that differs is a difference. */
export interface Rules {
  cursor: string | null;
  /** A change from before this is overdue, even if the cursor has not reached it. */
  dueBefore: string;
  /** Shopify's clock when the run began. */
  now: string;
  skipped: string[];
  repair: boolean;
}

/** How many records one query gives. BigQuery sorts them on one machine, and their ids fit a payload. */
export const RECORDS_PER_QUERY = 62_500;

/** Far inside the 30 days that are promised, so that three weeks of failed audits do not break the promise. */
export const FULL_AUDIT_DAYS = 7;
export const PROMISED_DAYS = 30;

const [FEW_DELETIONS, MAX_DELETED_SHARE, MAX_DELETIONS] = [20, 0.1, 5000];

/** An audit that does not know of a recent full one is a full one. So none that fails or is missed leaves a gap. */
function isFullAuditDue(lastFullAt: string | null, now: string): boolean {
  const ageMs = lastFullAt === null ? Infinity : Date.parse(now) - Date.parse(lastFullAt);
  // Half a day early, since a daily schedule does not fire to the second.
  return ageMs < 0 || ageMs > (FULL_AUDIT_DAYS - 0.5) * DAY_MS;
}

/** With no `to` the scope has no end, so that it takes in rows that are dated in the future. */
export function scopeOf({ from, to, created, scheduled }: VerifyInput, lastFullAt: string | null, now: string): Scope {
  const range = rangeOf(created ? 'created_at' : 'updated_at', from ?? { at: now }, to, now);
  const fromTheFirst = !from || (scheduled === true && isFullAuditDue(lastFullAt, now));
  return { field: range.field, from: fromTheFirst ? undefined : range.from, to: to && range.to };
}

/**
 * What Shopify is asked to list: the scope, or all since the table's history begins. That is the earliest update that
 * it holds. Its earliest creation tells less, since one edit brings in an order of any age.
 */
export function listedRange(
  input: VerifyInput,
  scope: Scope,
  { firstUpdated, firstCreated }: Survey,
  syncStart: string | null,
  now: string,
): SearchRange | null {
  const asked = input.from && rangeOf(scope.field, input.from, undefined, now).from;
  const known = [firstUpdated, syncStart, asked].filter((time) => typeof time === 'string');
  const from = scope.from ?? known.reduce<string | null>(earlier, null) ?? firstCreated;
  return from === null ? null : rangeOf(scope.field, { at: from }, input.to, now);
}

/** Merchants delete a few records. So many at once more likely means the wrong shop, or a Shopify that is broken. */
export function isImplausible(deleted: number, lookedFor: number): boolean {
  return deleted > MAX_DELETIONS || deleted > Math.max(FEW_DELETIONS, MAX_DELETED_SHARE * lookedFor);
}

export function massDeletionProblem(deleted: number, lookedFor: number, object: string): Message {
  return [
    `Shopify no longer shows ${deleted} of ${lookedFor} stored ${object}. That is too many to believe, so they were `,
    'not marked as deleted. Look some up in the Shopify admin, and if they are deleted there, run: ',
    command('verify', '--repair', '--allow-mass-deletion'),
  ];
}
