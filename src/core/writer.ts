/** A row of a table: numbers, times and JSON are all text, so that nothing passes through a double. */
export type Row = Record<string, string | boolean | null>;

export interface InsertRow {
  insertId: string;
  json: Row;
}

/** Rows that are encoded to go out together. Only the writer that made `body` knows what is in it. */
export interface Batch {
  rows: number;
  body: Buffer;
}

/** One object written to one table. */
export interface Writer {
  encode: (rows: InsertRow[]) => Batch[];
  /** Returns only if every row of the batch was acknowledged. */
  write: (body: Buffer, signal?: AbortSignal) => Promise<void>;
}
