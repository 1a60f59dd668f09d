import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { z } from 'zod';
import { BigQueryClient, fullName } from '../../src/bigquery/client.js';
import { insertAll } from '../../src/bigquery/insert.js';
import { runQuery } from '../../src/bigquery/run-query.js';
import type { Config } from '../../src/config/index.js';
import { SyncError } from '../../src/core/errors.js';
import { MINUTE_MS } from '../../src/core/instants.js';

const JOB = z.object({
  jobComplete: z.boolean(),
  jobReference: z.object({ jobId: z.string(), location: z.string().default('') }),
});
const NEW_TABLE_WAIT_MS = 5 * MINUTE_MS;

/** A table with a name of its own. Nothing else in the dataset is read or written. */
export function scratchTable({ bigqueryOrigin, google, table: { project } }: Config, dataset: string) {
  const client = new BigQueryClient(bigqueryOrigin, project, google);
  const table = { project, dataset, table: `live_check_${randomBytes(8).toString('hex')}` };
  const name = fullName(table);
  const waitUntilMs = Date.now() + NEW_TABLE_WAIT_MS;
  let created = false;

  /** `runQuery` expects a schema, which the reply to DDL may lack. */
  async function execute(query: string) {
    let reply = await client.request({ path: 'queries', body: { query, useLegacySql: false }, shape: JOB });
    while (!reply.jobComplete) {
      const { jobId, location } = reply.jobReference;
      reply = await client.request({ path: `queries/${jobId}?location=${location}`, shape: JOB });
    }
  }

  /** Retries transient faults, since streaming inserts see a new table only after some minutes. */
  async function insert(rows: Record<string, string>[]) {
    const body = gzipSync(JSON.stringify({ rows: rows.map((json) => ({ insertId: randomUUID(), json })) }));
    for (;;) {
      try {
        return await insertAll(client, table, body);
      } catch (error) {
        if (!(error instanceof SyncError && error.retryable) || Date.now() > waitUntilMs) throw error;
        await sleep(2000);
      }
    }
  }

  return {
    name,
    client,
    table,
    insert,
    execute,
    read: (id: string) =>
      runQuery(client, `SELECT id, amount, doc FROM \`${name}\` WHERE id = @id`, { id: { type: 'INT64', value: id } }),
    async create() {
      await execute(`CREATE TABLE \`${name}\` (id INT64, amount NUMERIC, note STRING, doc JSON)`);
      created = true;
      // After this, a refusal is about the rows that a check sent.
      if ((await insert([{ id: '0' }])).length > 0) throw new Error('BigQuery rejected a plain row.');
    },
    async drop() {
      if (created) await execute(`DROP TABLE IF EXISTS \`${name}\``);
    },
  };
}

export type ScratchTable = ReturnType<typeof scratchTable>;
