import { z } from 'zod';
import { iso } from '../core/instants.js';
import type { QueryResult } from '../core/verify/plan.js';
import type { Row } from '../core/writer.js';
import type { BigQueryClient } from './client.js';
import { unavailableError } from './errors.js';

export type Parameters = Record<string, { type: 'STRING' | 'INT64' | 'TIMESTAMP'; value: string | string[] }>;

const JOB = z.object({ jobId: z.string(), location: z.string().optional() });
export const DIGITS = z.string().regex(/^\d+$/).transform(Number);
const PROGRESS = z.object({
  jobComplete: z.boolean(),
  jobReference: JOB,
  totalRows: DIGITS.optional(),
  totalBytesBilled: DIGITS.optional(),
  totalBytesProcessed: DIGITS.default(0),
});
const PAGE = z.object({
  schema: z.object({ fields: z.array(z.object({ name: z.string(), type: z.string() })) }),
  rows: z.array(z.object({ f: z.array(z.object({ v: z.string().nullable() })) })).default([]),
});
/** What a query that reads anything is billed at least. */
const MIN_BYTES_BILLED = 10 * 2 ** 20;
const PAGE_ROWS = 2500;

function cellValue(type: string, value: string | null): Row[string] {
  if (value === null) return null;
  if (type === 'TIMESTAMP') return iso(Number(BigInt(value) / 1000n));
  return type === 'BOOLEAN' || type === 'BOOL' ? value === 'true' : value;
}

function toQueryParameter([name, { type, value }]: [string, Parameters[string]]): object {
  if (typeof value === 'string') return { name, parameterType: { type }, parameterValue: { value } };
  const arrayValues = value.map((item) => ({ value: item }));
  return { name, parameterType: { type: 'ARRAY', arrayType: { type } }, parameterValue: { arrayValues } };
}

function resultPath({ jobId, location }: z.infer<typeof JOB>, search: Record<string, string>): string {
  const text = new URLSearchParams({ ...search, ...(location && { location }) }).toString();
  return `queries/${encodeURIComponent(jobId)}?${text}`;
}

/** Starts a query or a statement, and waits for its end. */
export async function awaitQuery(
  client: BigQueryClient,
  request: object,
  signal?: AbortSignal,
): Promise<z.infer<typeof PROGRESS>> {
  const body = { ...request, useLegacySql: false, maxResults: 0 };
  let reply = await client.request({ path: 'queries', body, shape: PROGRESS, signal });
  // BigQuery holds each of these requests for up to ten seconds, and answers with an error if the job has failed.
  while (!reply.jobComplete) {
    const path = resultPath(reply.jobReference, { maxResults: '0' });
    reply = await client.request({ path, shape: PROGRESS, signal });
  }
  return reply;
}

/** Runs a query of scalar columns to its end. BigQuery keeps the result for a day, and bills nothing for reading it. */
export async function finishQuery(
  client: BigQueryClient,
  query: string,
  parameters: Parameters,
  signal?: AbortSignal,
): Promise<QueryResult> {
  const queryParameters = Object.entries(parameters).map(toQueryParameter);
  const reply = await awaitQuery(client, { query, parameterMode: 'NAMED', queryParameters }, signal);
  const { jobReference, totalRows, totalBytesProcessed: processed, totalBytesBilled } = reply;
  if (totalRows === undefined) throw unavailableError('BigQuery does not say how many rows a finished query has');
  // The reply that ends a wait gives only the bytes processed.
  const bytesBilled = totalBytesBilled ?? (processed === 0 ? 0 : Math.max(processed, MIN_BYTES_BILLED));
  return { ...jobReference, rows: totalRows, bytesBilled };
}

/** The rows of a result from an index on. A page is fetched only once the one before it has been used up. */
export async function* rowsOf(
  client: BigQueryClient,
  result: QueryResult,
  { start = 0, pageRows = PAGE_ROWS, signal }: { start?: number; pageRows?: number; signal?: AbortSignal },
): AsyncGenerator<Row> {
  for (let index = start; index < result.rows;) {
    const search = { startIndex: `${index}`, maxResults: `${pageRows}`, 'formatOptions.useInt64Timestamp': 'true' };
    const { schema, rows } = await client.request({ path: resultPath(result, search), shape: PAGE, signal });
    if (rows.length === 0) throw unavailableError(`BigQuery gave only ${index} of a query's ${result.rows} rows`);
    for (const { f: cells } of rows) {
      yield Object.fromEntries(
        schema.fields.map(({ name, type }, column) => [name.toLowerCase(), cellValue(type, cells[column]?.v ?? null)]),
      );
    }
    index += rows.length;
  }
}

export async function allRowsOf(client: BigQueryClient, result: QueryResult, signal?: AbortSignal): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const row of rowsOf(client, result, { signal })) rows.push(row);
  return rows;
}

/** For a query whose whole result fits in memory. */
export async function runQuery(
  client: BigQueryClient,
  query: string,
  parameters: Parameters,
  signal?: AbortSignal,
): Promise<Row[]> {
  return allRowsOf(client, await finishQuery(client, query, parameters, signal), signal);
}
