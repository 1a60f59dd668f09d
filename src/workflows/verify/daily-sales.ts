import { iso } from '../../core/instants.js';
import { exclusiveEnd } from '../../core/time-range.js';
import { step } from '../steps/step.js';
import { noteBilled, type VerifyRun } from './compare.js';

/** Compares sales_by_day with Shopify's own report, for the whole days of the range that the sync has had time for. */
export async function compareWithReport(run: VerifyRun): Promise<void> {
  const { job, rules, scan } = run;
  const { cursor, dueBefore } = rules;
  const syncedMs = Math.max(Date.parse(cursor ?? dueBefore), Date.parse(dueBefore));
  const before = iso(Math.min(syncedMs, Date.parse(exclusiveEnd(scan.range))));
  const request = { from: scan.range.from, before };
  const { bytesBilled, ...days } = await step(job, "Shopify's daily report").compareDailySales(request);
  if (bytesBilled !== undefined) noteBilled(run, bytesBilled);
  run.days = days;
}
