import type { DayComparison } from '../core/verify/daily-sales.js';

/** How the view sales_by_day compares with Shopify's own report. */
export function describeDays(comparison: DayComparison | undefined): string[] {
  if (!comparison) return [];
  if ('unchecked' in comparison) return [`  not compared: the days, with Shopify's report. ${comparison.unchecked}`];
  const { first, last, count, differing } = comparison;
  const span = `from ${first} to ${last}`;
  if (count === 0) return [`  days: each ${span} equals Shopify's report`];
  const lines = differing.map(({ day, figures }) => {
    const pairs = Object.entries(figures).map(([name, { shopify, bigquery }]) => `${name} ${bigquery}, not ${shopify}`);
    return `    ${day}: ${pairs.join('; ')}`;
  });
  const unlisted = count > differing.length ? [`    and ${count - differing.length} more`] : [];
  return [`  days ${span} on which sales_by_day differs from Shopify's report:`, ...lines, ...unlisted];
}
