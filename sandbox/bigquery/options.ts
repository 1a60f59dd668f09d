export const projectId = 'sandbox-project';

export interface RowError {
  reason: string;
  location?: string;
  message: string;
}

export interface BigQuerySettings {
  /** Which of two rows with one `insertId` survives. */
  dedupe: 'first' | 'last' | 'both';
  dedupeWindowMs: number;
  /** How long after rows were streamed an `UPDATE` or a `DELETE` that reaches them is refused. */
  streamingBufferMs: number;
  canInsert: boolean;
  /** Whether the account has roles/bigquery.jobUser, which queries and loads need. */
  canRunJobs: boolean;
  /** Whether one `ALTER VIEW` may have several clauses. */
  alterViewTakesMany: boolean;
  /** Where every dataset is. */
  location: string;
  /** How long a load job runs after its upload. */
  loadJobMs: number;
  /** A DuckDB file, read only at the start. */
  databasePath: string;
  /** When false, rows are checked but only their first column is kept, in `seenIds`. A load checks a sample. */
  keepRows: boolean;
  queryPageRows: number;
  /** The reason `invalid` stops the whole request; with any other, the remaining rows are stored. */
  rejectRow?: ((row: Record<string, unknown>) => RowError | undefined) | undefined;
}

export type BigQueryOptions = Partial<BigQuerySettings>;

export const defaultSettings: BigQuerySettings = {
  dedupe: 'first',
  dedupeWindowMs: 60_000,
  streamingBufferMs: 0,
  canInsert: true,
  canRunJobs: true,
  alterViewTakesMany: true,
  location: 'US',
  loadJobMs: 0,
  databasePath: ':memory:',
  keepRows: true,
  queryPageRows: 1000,
};
