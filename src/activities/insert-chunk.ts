import type { Chunk } from '../core/page.js';
import type { InsertRow } from '../core/writer.js';
import { eraserOf } from './erasure/obey.js';
import type { Context } from './runtime/context.js';

/** Returns only if BigQuery acknowledged every row. Any `insertErrors` entry is a failure that is not retried. */
export async function insertChunk(context: Context, { chunk }: { chunk: Chunk }): Promise<void> {
  const { writer, packer, metrics, object, call } = context;
  let body = packer.unpack(chunk.packed);
  // Here and not in `map`, so that a run which was under way obeys an erasure too.
  const erase = await eraserOf(context);
  if (erase) {
    const { rows } = JSON.parse(body.toString()) as { rows: InsertRow[] };
    const erased = await erase(rows.map(({ json }) => json));
    body = Buffer.from(JSON.stringify({ rows: rows.map((row, index) => ({ ...row, json: erased[index] })) }));
  }
  await writer.write(body, call.signal);
  metrics.rowsDelivered.add(chunk.rows, { object });
}
