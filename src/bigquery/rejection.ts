import type { RejectedIds } from '../core/rejected.js';
import { SyncError } from '../core/errors.js';
import { command } from '../core/message.js';
import type { Row } from '../core/writer.js';
import { type ObjectDefinition, skipRemedy } from '../objects/model/definition.js';
import { excerpt, maskEmails } from '../core/redact.js';
import type { TableName } from './client.js';
import type { InsertError } from './insert.js';

const MAX_LINES = 10;
const MAX_ERRORS_PER_ROW = 5;
const MAX_DETAILS_BYTES = 200_000;

export function isRejected({ errors }: InsertError): boolean {
  return errors.length === 0 || errors.some(({ reason }) => reason !== 'stopped');
}

function tidy({ index, errors }: InsertError, email: Row[string] | undefined): InsertError {
  // The row's own email is masked by value too, since it may be rejected for not looking like one.
  const clean = (words: string): string =>
    excerpt(maskEmails(typeof email === 'string' ? words.replaceAll(email, '[email]') : words));
  return {
    index,
    errors: errors.slice(0, MAX_ERRORS_PER_ROW).map(({ reason, location, message }) => ({
      reason: clean(reason),
      location: clean(location),
      message: clean(message),
    })),
  };
}

function explain({ errors }: InsertError): string {
  const parts = errors.map(
    ({ reason, location, message }) =>
      `${reason || 'rejected'}${location && ` at ${location}`}${message && `: ${message}`}`,
  );
  return parts.join('; ') || 'no reason given';
}

/** The failure for a reply with `insertErrors`: the rejected rows first, and bounded to fit a payload. */
export function rejectionError(
  insertErrors: InsertError[],
  rows: Row[],
  table: TableName,
  definition: ObjectDefinition,
): SyncError {
  const idAt = (index: number): string => String(rows[index]?.[definition.idColumn] ?? 'unknown');
  const sorted = insertErrors
    .map((entry) => tidy(entry, definition.emailColumn && rows[entry.index]?.[definition.emailColumn]))
    .sort((first, second) => Number(isRejected(second)) - Number(isRejected(first)) || first.index - second.index);
  const rejected = sorted.filter(isRejected);
  const named = rejected.length > 0 ? rejected : sorted;
  const stopped = sorted.length - named.length;
  const others =
    stopped > 0
      ? ` (${stopped} more ${stopped === 1 ? 'was' : 'were'} stopped because of ${named.length === 1 ? 'it' : 'them'})`
      : '';
  const rest = named.slice(MAX_LINES).map(({ index }) => index);
  const lines = [
    `BigQuery rejected ${named.length} of ${rows.length} rows for ${table.dataset}.${table.table}${others}.`,
    ...named
      .slice(0, MAX_LINES)
      .map((entry) => `  row ${entry.index}, ${definition.singular} ${idAt(entry.index)}: ${explain(entry)}`),
    ...(rest.length > 0 ? [`  and ${rest.length} more: rows ${excerpt(rest.join(', '), 1500)}`] : []),
  ];
  const remedy = [
    '\nRun ',
    command('doctor'),
    ` to check the table. If that passes and this repeats, the ${definition.singular} is at fault.\n`,
    skipRemedy(definition, idAt(named[0]?.index ?? 0)),
  ];
  const ids: RejectedIds = { culprits: rejected.filter(({ index }) => index in rows).map(({ index }) => idAt(index)) };
  let bytes = 0;
  const details = sorted.filter((entry) => (bytes += Buffer.byteLength(JSON.stringify(entry))) <= MAX_DETAILS_BYTES);
  return new SyncError('BigQueryInsertErrors', [lines.join('\n'), remedy], [details, ids]);
}
