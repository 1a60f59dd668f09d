// The file of a load job: one row a line, gzipped.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import split from 'split2';
import type { Row } from '../core/writer.js';
import type { ColumnType } from '../objects/model/definition.js';

export interface LoadFile {
  chunks: Buffer[];
  rows: number;
}

export class FileTooLarge extends Error {}

/** The file is held in memory, so that nothing reaches BigQuery or a disk before all of it has been checked. */
const MAX_FILE_BYTES = 64_000_000;
/** Compressing row by row takes three times as long. */
const BATCH_LENGTH = 100_000;

/**
 * Unlike streaming, a load takes a JSON column's value itself: as text in a string, it would be stored as a string,
 * and a null as JSON's null. So a NULL is left out.
 */
export function lineEncoder(columns: [name: string, type: ColumnType][]): (row: Row) => string {
  return (row) => {
    const cells = columns
      .filter(([name]) => (row[name] ?? null) !== null)
      .map(([name, type]) => `"${name}":${type === 'JSON' ? String(row[name]) : JSON.stringify(row[name])}`);
    return `{${cells.join()}}\n`;
  };
}

export async function packLoadFile(rows: AsyncIterable<Row>, encode: (row: Row) => string): Promise<LoadFile> {
  const file: LoadFile = { chunks: [], rows: 0 };
  let bytes = 0;
  async function* batches(): AsyncGenerator<string> {
    let batch = '';
    for await (const row of rows) {
      file.rows += 1;
      batch += encode(row);
      if (batch.length < BATCH_LENGTH) continue;
      if (bytes > MAX_FILE_BYTES) throw new FileTooLarge();
      yield batch;
      batch = '';
    }
    yield batch;
  }
  async function keep(chunks: AsyncIterable<Buffer>): Promise<void> {
    for await (const chunk of chunks) {
      bytes += chunk.length;
      file.chunks.push(chunk);
    }
  }
  // With room for a few batches, the next is mapped while another thread compresses the last.
  const room = { writableHighWaterMark: 4 * BATCH_LENGTH };
  await pipeline(batches, createGzip({ level: 1, ...room }), keep);
  return file;
}

/** The row whose line starts at a byte of the uncompressed file, if one does. */
export async function rowAt({ chunks }: LoadFile, position: number): Promise<{ index: number; row: Row } | undefined> {
  let [index, start] = [0, 0];
  for await (const line of Readable.from(chunks).pipe(createGunzip()).pipe(split('\n')) as AsyncIterable<string>) {
    if (start === position) return { index, row: JSON.parse(line) as Row };
    start += Buffer.byteLength(line) + 1;
    index += 1;
  }
  return undefined;
}
