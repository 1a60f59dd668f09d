import type { InsertRow, Writer } from '../core/writer.js';
import type { ObjectDefinition } from '../objects/model/definition.js';
import { tooLargeError } from '../objects/model/rows.js';
import { batchRows, MAX_REQUEST_BYTES } from './batches.js';
import type { BigQueryClient, TableName } from './client.js';
import { insertInParts } from './insert.js';
import { isRejected, rejectionError } from './rejection.js';

/** Writes by streaming inserts. A batch is the finished body of one `insertAll` request. */
export function createStreamWriter(
  client: BigQueryClient,
  table: TableName,
  definition: ObjectDefinition,
  onRejected: (rows: number) => void,
): Writer {
  return {
    encode: (all) =>
      batchRows(all).map(({ rows, body }) => {
        if (body.length <= MAX_REQUEST_BYTES) return { rows: rows.length, body };
        throw tooLargeError(definition, String(rows[0]?.json[definition.idColumn]), "BigQuery's 10 MB");
      }),

    async write(body, signal) {
      const insertErrors = await insertInParts(client, table, body, signal);
      if (insertErrors.length === 0) return;
      onRejected(insertErrors.filter(isRejected).length);
      const rows = (JSON.parse(body.toString()) as { rows: InsertRow[] }).rows.map(({ json }) => json);
      throw rejectionError(insertErrors, rows, table, definition);
    },
  };
}
