import type { Chunk } from '../core/page.js';
import type { Context } from './runtime/context.js';

/** Returns only if BigQuery acknowledged every row. Any `insertErrors` entry is a failure that is not retried. */
export async function insertChunk(context: Context, { chunk }: { chunk: Chunk }): Promise<void> {
  const { writer, packer, metrics, object, call } = context;
  await writer.write(packer.unpack(chunk.packed), call.signal);
  metrics.rowsDelivered.add(chunk.rows, { object });
}
