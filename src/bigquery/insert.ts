import { gzipSync } from 'node:zlib';
import { z } from 'zod';
import { type BigQueryClient, fullName, type TableName, tablePath } from './client.js';
import { RequestTooLarge, unavailableError } from './errors.js';

const text = z.string().catch('');
// Lenient on purpose: an entry of any shape is a rejection, and must be reported as one.
const INSERT_ERROR = z
  .object({
    index: z.number().catch(0),
    errors: z.array(z.object({ reason: text, location: text, message: text })).catch([]),
  })
  .catch({ index: 0, errors: [] });
const REPLY = z.union([
  z.object({ insertErrors: z.array(INSERT_ERROR).min(1) }),
  z.object({ kind: z.literal('bigquery#tableDataInsertAllResponse'), insertErrors: z.array(z.never()).nullish() }),
]);

export type InsertError = z.infer<typeof INSERT_ERROR>;

/** Sends one gzipped `insertAll` body. BigQuery answers 200 when rows fail, so only an empty result is success. */
export async function insertAll(
  client: BigQueryClient,
  table: TableName,
  body: Buffer,
  signal?: AbortSignal,
): Promise<InsertError[]> {
  const reply = await client.find({ path: `${tablePath(table)}/insertAll`, body, shape: REPLY, signal });
  // Streaming learns of a new table some minutes after the rest of BigQuery.
  if (!reply) throw unavailableError(`Streaming cannot find the table ${fullName(table)}, which is new or was dropped`);
  return reply.insertErrors ?? [];
}

/**
 * Sends the JSON of an `insertAll` body, and its halves if it is refused for its size: BigQuery has a limit that it does
 * not publish, and a proxy may have its own. A row that is refused alone counts as rejected. Indexes are those of `body`.
 */
export async function insertInParts(
  client: BigQueryClient,
  table: TableName,
  body: Buffer | string,
  signal?: AbortSignal,
): Promise<InsertError[]> {
  try {
    return await insertAll(client, table, gzipSync(body, { level: 1 }), signal);
  } catch (error) {
    if (!(error instanceof RequestTooLarge)) throw error;
    const { rows } = JSON.parse(body.toString()) as { rows: unknown[] };
    if (rows.length <= 1) return [{ index: 0, errors: [{ reason: 'tooLarge', location: '', message: error.message }] }];
    const half = Math.ceil(rows.length / 2);
    const first = await insertInParts(client, table, JSON.stringify({ rows: rows.slice(0, half) }), signal);
    const second = await insertInParts(client, table, JSON.stringify({ rows: rows.slice(half) }), signal);
    return [...first, ...second.map((entry) => ({ ...entry, index: half + entry.index }))];
  }
}
