import { iso } from '../../core/instants.js';
import { exclusiveEnd } from '../../core/time-range.js';
import { step } from '../steps/step.js';
import type { VerifyRun } from './compare.js';

/** Compares sales_by_day with Shopify's own report, for the whole days of the range that the sync has had time for. */
export async function compareWithReport(run: VerifyRun): Promise<void> {
  const { job, rules, reading } = run;
  const { cursor, dueBefore = reading.range.to } = rules;
  const syncedMs = Math.max(Date.parse(cursor ?? dueBefore), Date.parse(dueBefore));
  const before = iso(Math.min(syncedMs, Date.parse(exclusiveEnd(reading.range))));
  const request = { job, from: reading.range.from, before };
  const { bytesBilled, ...days } = await step(job, "Shopify's daily report").compareDailySales(request);
  if (bytesBilled !== undefined)
    run.billed = { queries: run.billed.queries + 1, bytes: run.billed.bytes + bytesBilled };
  run.days = days;
}
