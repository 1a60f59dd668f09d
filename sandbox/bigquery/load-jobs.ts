import { z } from 'zod';
import type { LoggedRequest } from '../faults.js';
import { ApiError, notFound } from './api-error.js';
import { readRows } from './load-rows.js';
import { type BigQuerySettings, projectId, type RowError } from './options.js';
import { readBody } from './request-body.js';
import type { Warehouse } from './warehouse.js';

const maxJobsPerTable = 1500;

// Strict, since each option that is left out here would create a table, empty one or drop data.
const requestSchema = z.object({
  jobReference: z.object({ jobId: z.string().regex(/^[\w-]{1,1024}$/), location: z.string().optional() }),
  configuration: z.object({
    labels: z.record(z.string().regex(/^[a-z][a-z\d_-]{0,62}$/), z.string().regex(/^[a-z\d_-]{0,63}$/)).optional(),
    load: z.strictObject({
      destinationTable: z.object({ projectId: z.literal(projectId), datasetId: z.string(), tableId: z.string() }),
      sourceFormat: z.literal('NEWLINE_DELIMITED_JSON'),
      createDisposition: z.literal('CREATE_NEVER'),
      writeDisposition: z.literal('WRITE_APPEND').optional(),
    }),
  }),
});

/** A reason fails the job and stores nothing. `lost-row` succeeds with one row fewer than was sent. */
export type LoadFault = 'backendError' | 'rateLimitExceeded' | 'lost-row';

export interface LoadJob {
  id: string;
  /** `dataset.table` */
  table: string;
  configuration: object;
  doneAtMs: number;
  outputRows: number;
  errors: RowError[];
}

type Outcome = Pick<LoadJob, 'outputRows' | 'errors'>;

/** The two bodies of a `multipart/related` upload: the job, then its rows. */
function splitUpload({ headers, query }: LoggedRequest, body: Buffer): [job: Buffer, file: Buffer] {
  const [, boundary] = /^multipart\/related; ?boundary="?([^"]+)"?$/.exec(headers['content-type'] ?? '') ?? [];
  const middle = body.indexOf(`\r\n--${boundary ?? ''}\r\n`);
  const end = body.lastIndexOf(`\r\n--${boundary ?? ''}--`);
  if (query.uploadType !== 'multipart' || !boundary || middle < 0 || end < middle) {
    throw new ApiError(400, 'badRequest', 'The upload is not a whole multipart/related body of two parts.');
  }
  const content = (start: number, stop: number): Buffer => body.subarray(body.indexOf('\r\n\r\n', start) + 4, stop);
  return [content(0, middle), content(middle, end)];
}

/** Load jobs. Each is atomic, and its id can never be used again, even if it failed. */
export class LoadJobs {
  /** Every job that was accepted, the oldest first. */
  readonly jobs: LoadJob[] = [];
  /** Each new job takes the first of these. `undefined` lets one pass. */
  readonly faults: (LoadFault | undefined)[] = [];

  constructor(
    private readonly warehouse: Warehouse,
    private readonly settings: BigQuerySettings,
    private readonly seenIds: Set<string>,
  ) {}

  async start(request: LoggedRequest, body: Buffer): Promise<object> {
    const [description, file] = splitUpload(request, body);
    const { jobReference, configuration } = readBody(description, requestSchema);
    const { jobId: id, location = this.settings.location } = jobReference;
    const { datasetId, tableId } = configuration.load.destinationTable;
    const table = `${datasetId}.${tableId}`;
    if (location !== this.settings.location) throw notFound('Dataset', datasetId);
    if (this.find(id)) throw new ApiError(409, 'duplicate', `Already Exists: Job ${projectId}:${location}.${id}`);
    if (!this.settings.canInsert) {
      const message = `Access Denied: Table ${projectId}:${table}: Permission bigquery.tables.updateData denied.`;
      throw new ApiError(403, 'accessDenied', message);
    }
    const outcome = await this.#load(table, file);
    const job = { id, table, configuration, doneAtMs: Date.now() + this.settings.loadJobMs, ...outcome };
    this.jobs.push(job);
    return this.#resource(job, 'PENDING');
  }

  find(id: string): LoadJob | undefined {
    return this.jobs.find((job) => job.id === id);
  }

  /** Outside the US and the EU, a job is found only with its location. */
  get(id: string, location = ['US', 'EU'].find((name) => name === this.settings.location)): object {
    const job = this.find(id);
    if (!job || location !== this.settings.location) throw notFound('Job', id);
    return this.#resource(job, Date.now() < job.doneAtMs ? 'RUNNING' : 'DONE');
  }

  async #load(name: string, file: Buffer): Promise<Outcome> {
    const fail = (reason: string, message: string): Outcome => ({ outputRows: 0, errors: [{ reason, message }] });
    const table = this.warehouse.tables.get(name);
    const fault = this.faults.shift();
    if (!table) return fail('notFound', `Not found: Table ${projectId}:${name}`);
    if (this.jobs.filter((job) => job.table === name).length >= maxJobsPerTable) {
      return fail('quotaExceeded', 'Quota exceeded: Your table exceeded quota for imports or query appends per table.');
    }
    if (fault && fault !== 'lost-row') return fail(fault, 'The job could not be completed. Retrying may help.');

    const read = await readRows(table, file, this.settings);
    if (read.errors) return { outputRows: 0, errors: read.errors };
    const rows = read.rows.slice(fault === 'lost-row' ? 1 : 0);
    if (this.settings.keepRows) await this.warehouse.append(table, rows);
    else for (const [id] of rows) this.seenIds.add(String(id));
    table.loadedRowCount = (table.loadedRowCount ?? 0) + rows.length;
    return { outputRows: rows.length, errors: [] };
  }

  #resource({ id, configuration, outputRows, errors }: LoadJob, state: string): object {
    const [errorResult] = errors;
    return {
      kind: 'bigquery#job',
      jobReference: { projectId, jobId: id, location: this.settings.location },
      configuration,
      status: { state, ...(state === 'DONE' && errorResult && { errorResult, errors }) },
      statistics: state === 'DONE' && !errorResult ? { load: { outputRows: String(outputRows), badRecords: '0' } } : {},
    };
  }
}
