import type { InsertError } from '../../src/bigquery/insert.js';
import { ageOfView } from '../../src/bigquery/own-views.js';
import { findExisting, locationOf, runStatement } from '../../src/bigquery/setup.js';
import { SyncError } from '../../src/core/errors.js';
import { excerpt } from '../../src/core/redact.js';
import { type Check, judge } from './check.js';
import type { ScratchTable } from './scratch-table.js';

const describe = (rejected: InsertError[]) =>
  excerpt(
    rejected
      .flatMap(({ index, errors }) => errors.map(({ reason, message }) => `Row ${index}: ${reason} "${message}".`))
      .join(' ') || 'Accepted.',
  );

/** Sends rows of 20 KB each, which gzip makes tiny. */
async function sendMegabytes({ insert }: ScratchTable, megabytes: number) {
  const rows = Array.from({ length: megabytes * 50 }, () => ({ id: '1', note: 'x'.repeat(20_000) }));
  try {
    const rejected = await insert(rows);
    return { accepted: rejected.length === 0, saw: describe(rejected) };
  } catch (error) {
    if (!(error instanceof SyncError && error.code === 'BigQueryRequest')) throw error;
    return { accepted: false, saw: excerpt(error.message.replace(/ Check .*/, '')) };
  }
}

/** Holds if the row is accepted, and each of `texts` is in what a query gives back. */
async function roundTrip(
  { insert, read }: ScratchTable,
  row: { id: string; amount?: string; doc: string },
  texts: string[],
) {
  const rejected = await insert([row]);
  if (rejected.length > 0) return judge(false, describe(rejected));
  const stored = (await read(row.id)).flatMap((each) => Object.values(each)).join(' ');
  const words = stored.split(/[^\d.]+/);
  return judge(
    texts.every((text) => words.includes(text)),
    `Read back: ${stored || 'no row'}`,
  );
}

export const BIGQUERY_CHECKS: Check<ScratchTable>[] = [
  {
    assumption: 'A bad row is invalid inside HTTP 200, and stops the others.',
    async run({ insert, read }) {
      const rejected = await insert([{ id: '2' }, { id: '2', amount: 'nonsense' }]);
      const reasons = [0, 1].map((row) => rejected.find(({ index }) => index === row)?.errors[0]?.reason);
      const stored = (await read('2')).length;
      return judge(
        reasons.join() === 'stopped,invalid' && stored === 0,
        `${describe(rejected)} ${stored} rows stored.`,
      );
    },
  },
  {
    assumption: 'Streaming keeps 64-bit ids and 38-digit amounts exact, also inside JSON.',
    run(table) {
      const [id, inner, amount] = ['9007199254740993', '9223372036854775807', `${'9'.repeat(29)}.123456789`];
      return roundTrip(table, { id, amount, doc: `[{"id":${inner}}]` }, [id, amount, inner]);
    },
  },
  {
    assumption: 'Streaming takes a tax rate of 0.04547 inside JSON, which PARSE_JSON refuses.',
    run: (table) => roundTrip(table, { id: '3', doc: '[{"rate":0.04547}]' }, ['0.04547']),
  },
  {
    assumption: 'Streaming refuses a lone surrogate inside JSON.',
    async run({ insert }) {
      const rejected = await insert([{ id: '4', doc: JSON.stringify([{ value: '\ud83d' }]) }]);
      return judge(rejected.length > 0, describe(rejected));
    },
  },
  {
    assumption: 'One ALTER TABLE takes several changes of a kind, as the SQL that fixes a table needs.',
    async run({ name, execute }) {
      // A table of its own, since streaming can hold up changes to the other.
      const table = `\`${name}_mended\``;
      await execute(`CREATE TABLE ${table} (a INT64 NOT NULL, b INT64 NOT NULL)`);
      try {
        await execute(`ALTER TABLE ${table} ALTER COLUMN a DROP NOT NULL, ALTER COLUMN b DROP NOT NULL;
          ALTER TABLE ${table} RENAME COLUMN a TO a_old, RENAME COLUMN b TO b_old;
          ALTER TABLE ${table} ADD COLUMN a STRING, ADD COLUMN b STRING;`);
        return judge(true, 'Accepted.');
      } catch (error) {
        if (!(error instanceof SyncError && error.code === 'BigQueryRequest')) throw error;
        return judge(false, excerpt(error.message));
      } finally {
        await execute(`DROP TABLE IF EXISTS ${table}`);
      }
    },
  },
  {
    assumption:
      "One ALTER VIEW describes several columns. If not, setup warns and leaves a view's columns undescribed.",
    async run({ name, execute }) {
      const view = `\`${name}_described\``;
      const clauses = ['id', 'note', 'absent'].map(
        (column) => `ALTER COLUMN IF EXISTS ${column} SET OPTIONS (description = "A")`,
      );
      await execute(`CREATE VIEW ${view} AS SELECT * FROM \`${name}\``);
      try {
        await execute(`ALTER VIEW ${view} ${clauses.join(', ')}`);
        return judge(true, 'Accepted.');
      } catch (error) {
        if (!(error instanceof SyncError && error.code === 'BigQueryRequest')) throw error;
        return judge(false, excerpt(error.message));
      } finally {
        await execute(`DROP VIEW IF EXISTS ${view}`);
      }
    },
  },
  {
    assumption: 'A view gives back the query that it was created with, by which setup knows its own.',
    async run({ client, table, name, execute }) {
      const view = { ...table, table: `${table.table}_view` };
      const location = (await locationOf(client, table)) ?? '';
      const sql = `CREATE VIEW IF NOT EXISTS \`${name}_view\` AS\nSELECT id\n-- A comment\nFROM \`${name}\`;`;
      await runStatement(client, { name: view, doing: 'create a view', sql, location });
      try {
        const query = (await findExisting(client, view))?.query ?? '';
        return judge(ageOfView(query, sql, table) === 'current', `In ${location}: ${excerpt(query)}`);
      } finally {
        await execute(`DROP VIEW IF EXISTS \`${name}_view\``);
      }
    },
  },
  {
    assumption: 'A gzipped request of 8 MB, the most that the sync puts in a chunk, is accepted.',
    async run(table) {
      const { accepted, saw } = await sendMegabytes(table, 8);
      return judge(accepted, saw);
    },
  },
  {
    assumption: 'The limit of 10 MiB counts a request before compression.',
    async run(table) {
      const { accepted, saw } = await sendMegabytes(table, 11);
      return judge(!accepted, saw);
    },
  },
];
