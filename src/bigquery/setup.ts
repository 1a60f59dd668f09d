// What `setup` asks BigQuery, and how it runs a statement there.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { SyncError } from '../core/errors.js';
import { SECOND_MS } from '../core/instants.js';
import { command } from '../core/message.js';
import { type BigQueryClient, type TableName, tablePath } from './client.js';

const DATASET = z.object({ location: z.string() });
const MEMBER = z.object({
  type: z.string(),
  description: z.string().optional(),
  schema: z.object({ fields: z.array(z.object({ name: z.string() })).default([]) }).optional(),
  view: z.object({ query: z.string() }).optional(),
});
const JOB = z.object({
  jobComplete: z.boolean(),
  jobReference: z.object({ jobId: z.string(), location: z.string().optional() }),
});
/** BigQuery allows a table five changes in ten seconds. */
const RETRY_WAITS_MS = [1, 4, 10].map((seconds) => seconds * SECOND_MS);

/** A table or a view, as it stands. */
export interface Existing {
  type: string;
  columns: string[];
  described: boolean;
  query?: string;
}

/** The role that would let a refused request pass. BigQuery names the permission, which is of less use. */
function namingRole(error: unknown, { project, dataset }: TableName, doing: string): unknown {
  if (!(error instanceof SyncError) || error.code !== 'BigQueryAccess' || !error.message.includes('HTTP 403'))
    return error;
  const said = error.message.split('\n').slice(1);
  const role = error.message.includes('bigquery.jobs.create')
    ? `roles/bigquery.jobUser on the project ${project}`
    : error.message.includes('bigquery.datasets.create')
      ? `roles/bigquery.user on the project ${project}`
      : `roles/bigquery.dataEditor on the dataset ${dataset}`;
  const remedy = [`Grant ${role}, or have someone who may do this run what `, command('sql'), ' prints.'];
  return new SyncError('BigQueryAccess', [
    `BigQuery refused to ${doing}. `,
    remedy,
    ...said.map((line) => `\n${line}`),
  ]);
}

async function find<Shape>(
  client: BigQueryClient,
  name: TableName,
  path: string,
  shape: z.ZodType<Shape>,
): Promise<Shape | undefined> {
  const missing = new Error('Not found');
  try {
    return await client.request({ path, shape, notFound: () => missing });
  } catch (error) {
    if (error === missing) return undefined;
    throw namingRole(error, name, `show the dataset ${name.dataset}`);
  }
}

/** `undefined` if there is no such dataset. */
export async function locationOf(client: BigQueryClient, name: TableName): Promise<string | undefined> {
  return (await find(client, name, `datasets/${name.dataset}`, DATASET))?.location;
}

export async function findExisting(client: BigQueryClient, name: TableName): Promise<Existing | undefined> {
  const found = await find(client, name, tablePath(name), MEMBER);
  if (!found) return undefined;
  const columns = found.schema?.fields.map((field) => field.name.toLowerCase()) ?? [];
  return { type: found.type, columns, described: Boolean(found.description), query: found.view?.query };
}

async function runOnce(client: BigQueryClient, query: string, location: string): Promise<void> {
  let job = await client.request({ path: 'queries', body: { query, useLegacySql: false, location }, shape: JOB });
  // BigQuery holds each of these requests for up to ten seconds, and answers with an error if the job has failed.
  while (!job.jobComplete) {
    const path = `queries/${encodeURIComponent(job.jobReference.jobId)}?${new URLSearchParams({ location }).toString()}`;
    job = await client.request({ path, shape: JOB });
  }
}

/** Runs a statement that is safe to repeat. `doing` is what it does, as in "create the view x". */
export async function runStatement(
  client: BigQueryClient,
  { name, doing, sql, location }: { name: TableName; doing: string; sql: string; location: string },
): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      await runOnce(client, sql, location);
      return;
    } catch (error) {
      const waitMs = RETRY_WAITS_MS[attempt];
      if (!(error instanceof SyncError && error.retryable) || !waitMs) throw namingRole(error, name, doing);
      await sleep(waitMs);
    }
  }
}
