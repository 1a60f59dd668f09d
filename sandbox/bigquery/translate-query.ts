import { z } from 'zod';
import { invalidQuery } from './api-error.js';
import { readCell } from './cells.js';
import { toDuckDb } from './dialect.js';
import { literalValue, stringLiteral } from './sql-text.js';
import { type ColumnType, localName, quote, storageTypes } from './table.js';
import type { Cell, Warehouse } from './warehouse.js';

const scalarSchema = z.object({ value: z.union([z.string(), z.number().transform(String)]).nullish() });

export const parameterSchema = z.object({
  name: z.string(),
  parameterType: z.object({ type: z.string(), arrayType: z.object({ type: z.string() }).optional() }),
  parameterValue: scalarSchema.extend({ arrayValues: z.array(scalarSchema).default([]) }),
});

export type Parameter = z.infer<typeof parameterSchema>;

export function stringParameter([name, value]: [string, string]): Parameter {
  return { name, parameterType: { type: 'STRING' }, parameterValue: { value, arrayValues: [] } };
}

const parameterTypes: Partial<Record<string, ColumnType>> = {
  STRING: 'STRING',
  INT64: 'INTEGER',
  TIMESTAMP: 'TIMESTAMP',
  DATE: 'DATE',
};

// String literals are matched too, so that nothing inside them is rewritten.
const comment = new RegExp(`(${stringLiteral.source})|--.*`, 'g');
const token = new RegExp(`(${stringLiteral.source})|\`([^\`]+)\`|@(\\w+)|(?<![.\\w])\\w+`, 'g');

const duckDbString = (value: string): string => `'${value.replaceAll("'", "''")}'`;

/** Rewrites a statement into DuckDB's dialect. Values are bound, never pasted in. `variables` are a script's. */
export function translateQuery(
  warehouse: Warehouse,
  query: string,
  parameters: Parameter[],
  variables: ReadonlySet<string> = new Set(),
): { sql: string; values: Cell[] } {
  const values: Cell[] = [];

  function bind(name: string): string {
    const parameter = parameters.find((each) => each.name === name);
    if (!parameter) throw invalidQuery(`Query parameter '${name}' not found`);
    const { value, type } = readParameter(parameter);
    return `CAST($${values.push(value)}::VARCHAR AS ${type})`;
  }

  function resolve(path: string): string {
    if (!path.includes('.')) return quote(path);
    const [, dataset] = /^(.+)\.INFORMATION_SCHEMA\.COLUMNS$/.exec(path) ?? [];
    if (dataset) {
      return `(FROM information_schema.columns WHERE table_schema = ${duckDbString(localName(dataset, 'Dataset'))})`;
    }
    const { name, columns } = warehouse.table(localName(path, 'Table'));
    const json = columns.find(({ type }) => type === 'JSON');
    if (json && /\bSELECT\s+DISTINCT\s+\*/i.test(query)) {
      throw invalidQuery(`Column ${json.name} of type JSON cannot be used in SELECT DISTINCT`);
    }
    return quote(name);
  }

  const bare = toDuckDb(query.replace(comment, '$1'));
  const sql = bare.replace(token, (text: string, literal?: string, path?: string, parameter?: string) => {
    if (literal) return duckDbString(literalValue(literal));
    if (path) return resolve(path);
    if (parameter) return bind(parameter);
    return variables.has(text) ? `getvariable('${text}')` : text;
  });
  return { sql, values };
}

function readParameter({ name, parameterType, parameterValue }: Parameter): { value: Cell; type: string } {
  const read = (text: string, type: ColumnType): string => {
    const cell = readCell(text, { type });
    if (cell === undefined) throw invalidQuery(`Invalid value for query parameter '${name}': ${text}`);
    return cell;
  };
  if (parameterType.type === 'ARRAY' && parameterType.arrayType?.type === 'INT64') {
    const items = parameterValue.arrayValues.map(({ value }) => read(value ?? '', 'INTEGER'));
    return { value: `[${items.join(',')}]`, type: 'BIGINT[]' };
  }
  if (parameterType.type === 'ARRAY' && parameterType.arrayType?.type === 'STRING')
    return { value: JSON.stringify(parameterValue.arrayValues.map(({ value }) => value)), type: 'VARCHAR[]' };
  const type = parameterTypes[parameterType.type];
  if (!type) throw invalidQuery(`The sandbox does not know the type of query parameter '${name}'.`);
  const { value } = parameterValue;
  return { value: typeof value === 'string' ? read(value, type) : null, type: storageTypes[type] };
}
