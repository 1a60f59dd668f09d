// Finds and erases a person's stored rows, by the marks on an object's columns.
import type { ObjectDefinition } from '../../objects/model/definition.js';
import { fullName } from '../client.js';
import { unavailableError } from '../errors.js';
import { type Parameters, runQuery } from '../run-query.js';
import type { Row } from '../../core/writer.js';
import type { Place } from './record.js';

export interface StoredTable extends Place {
  definition: ObjectDefinition;
  /** Those of the object's columns that the table has. */
  columns: string[];
}

function ask({ bigquery, shop, signal }: Place, query: string, parameters: Parameters = {}): Promise<Row[]> {
  return runQuery(bigquery, query, { ...parameters, shop: { type: 'STRING', value: shop } }, signal);
}

function ofShop({ columns }: StoredTable): string {
  return columns.includes('shop') ? '(shop = @shop OR shop IS NULL)' : 'TRUE';
}

/** The keys of each row that has one of `keys`, the row's own id first. They equal those of `keysOf`. */
export async function findKeys(stored: StoredTable, keys: string[]): Promise<string[][]> {
  const { table, columns, definition } = stored;
  const { idColumn, emailColumn } = definition;
  const ids = columns.filter((name) => name === idColumn || definition.columns[name]?.role === 'customer');
  const terms = [
    ...ids.map((name) => `'${name}:' || CAST(${name} AS STRING)`),
    ...(emailColumn ? [`'email:' || TO_HEX(SHA256(@shop || ':' || LOWER(TRIM(${emailColumn}))))`] : []),
  ];
  const query = `SELECT DISTINCT ${terms.map((term, index) => `${term} AS key_${index}`).join(', ')}
FROM \`${fullName(table)}\`
WHERE ${ofShop(stored)} AND (${terms.map((term) => `(${term}) IN UNNEST(@keys)`).join(' OR ')})`;
  const rows = await ask(stored, query, { keys: { type: 'STRING', value: keys } });
  return rows.map((row) => Object.values(row).filter((key) => typeof key === 'string'));
}

export async function countRows(place: Place, where: string, parameters?: Parameters): Promise<number> {
  const [row] = await ask(place, countSql(place, where), parameters);
  return Number(row?.n);
}

function countSql({ table }: Place, where: string): string {
  return `SELECT COUNT(*) AS n FROM \`${fullName(table)}\` WHERE ${where}`;
}

/** Runs a change on the rows that meet a condition, checks that none does afterwards, and gives their number. */
async function change(place: Place, statement: string, where: string, parameters?: Parameters): Promise<number> {
  const count = await countRows(place, where, parameters);
  if (count === 0) return 0;
  const [left] = await ask(place, `${statement} WHERE ${where};\n${countSql(place, where)}`, parameters);
  if (left?.n !== '0') throw unavailableError(`${fullName(place.table)} still has rows to erase`);
  return count;
}

/** What tells that a column still holds personal data, and its value without. */
function erasureOf(name: string, personal: true | string[]): { test: string; value: string } {
  if (personal === true) return { test: `${name} IS NOT NULL`, value: 'NULL' };
  const items = `FROM UNNEST(JSON_QUERY_ARRAY(${name}, '$')) AS item WITH OFFSET AS position`;
  const held = personal.map((key) => `JSON_QUERY(item, '$.${key}') IS NOT NULL`).join(' OR ');
  const item = personal.reduce((json, key) => `JSON_REMOVE(${json}, '$.${key}')`, 'item');
  return {
    test: `EXISTS (SELECT 1 ${items} WHERE ${held})`,
    value: `IF(${name} IS NULL, NULL, TO_JSON(ARRAY(SELECT ${item} ${items} ORDER BY position)))`,
  };
}

/** Leaves out the rows that are erased already, since those that were streamed lately would make BigQuery refuse. */
export function eraseStored(stored: StoredTable, ids: string[]): Promise<number> {
  const { table, columns, definition } = stored;
  const erasures = columns.flatMap((name) => {
    const personal = definition.columns[name]?.personal;
    return personal ? { name, ...erasureOf(name, personal) } : [];
  });
  if (erasures.length === 0 || ids.length === 0) return Promise.resolve(0);
  const update = `UPDATE \`${fullName(table)}\` SET ${erasures.map(({ name, value }) => `${name} = ${value}`).join(', ')}`;
  const isPersonal = erasures.map(({ test }) => test).join(' OR ');
  const where = `${definition.idColumn} IN UNNEST(@ids) AND ${ofShop(stored)} AND (${isPersonal})`;
  return change(stored, update, where, { ids: { type: 'INT64', value: ids } });
}

/** Rows that name no shop may be another's, and stay. */
export function deleteShop(stored: StoredTable): Promise<number> {
  if (!stored.columns.includes('shop')) return Promise.resolve(0);
  return change(stored, `DELETE FROM \`${fullName(stored.table)}\``, 'shop = @shop');
}
