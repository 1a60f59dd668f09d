import { cancellationSignal } from '@temporalio/activity';
import type { Target } from '../core/job.js';
import type { Chunk } from '../core/page.js';
import { type Shop, writerOf } from './runtime/shop.js';

/** Returns only if BigQuery acknowledged every row. Any `insertErrors` entry is a failure that is not retried. */
export async function insertChunk(shop: Shop, { chunk, ...target }: Target & { chunk: Chunk }): Promise<void> {
  await writerOf(shop, target).write(shop.packer.unpack(chunk.packed), cancellationSignal());
  shop.metrics.rowsDelivered.add(chunk.rows, { object: target.object });
}
