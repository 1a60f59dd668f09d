import { DateTime } from 'luxon';
import { z } from 'zod';
import { type DailySales, type Days, FIGURES } from '../core/verify/daily-sales.js';
import { SyncError } from '../core/errors.js';
import type { Call } from '../core/reader.js';
import { excerpt } from '../core/redact.js';
import type { GraphqlClient } from './graphql-client.js';

/** A report has at most 1,000 rows unless it is told otherwise. */
const DAYS_PER_CALL = 366;
const QUERY = 'query ($report: String!) { shopifyqlQuery(query: $report) { parseErrors tableData { rows } } }';

const AMOUNT = z.union([
  z.string().regex(/^-?\d+(?:\.\d+)?$/),
  z.number().transform(String),
  z.null().transform(() => '0'),
]);
const ROW = z.object({
  day: z
    .string()
    .regex(/^\d{4}-\d\d-\d\d/)
    .transform((text) => text.slice(0, 10)),
  ...Object.fromEntries(FIGURES.map((name) => [name, AMOUNT])),
});
const ANSWER = z.object({ parseErrors: z.array(z.string()), tableData: z.object({ rows: z.array(ROW) }).nullable() });

/** Shopify's own daily sales. It takes `read_reports`, and protected customer data at level 2. */
export async function readSalesReport(client: GraphqlClient, { first, last }: Days, call: Call): Promise<DailySales[]> {
  const later = (day: string, days: number): string =>
    DateTime.fromISO(day, { zone: 'utc' }).plus({ days }).toISODate() ?? last;
  const rows: DailySales[] = [];
  for (let since = first; since <= last; since = later(since, DAYS_PER_CALL)) {
    const [until = last] = [later(since, DAYS_PER_CALL - 1), last].sort();
    const report = `FROM sales SHOW ${FIGURES.join(', ')} TIMESERIES day SINCE ${since} UNTIL ${until}`;
    const answer = ANSWER.safeParse((await client.query(QUERY, { report }, call)).data.shopifyqlQuery).data;
    if (!answer?.tableData || answer.parseErrors.length > 0) {
      const said = excerpt(answer?.parseErrors.join(' ') ?? 'its rows have an unknown form');
      throw new SyncError('ShopifyRequest', `Shopify's report cannot be read (${said}). Report it to this project.`);
    }
    rows.push(...(answer.tableData.rows as DailySales[]));
  }
  return rows;
}
