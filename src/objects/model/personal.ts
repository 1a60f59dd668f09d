// What is personal in a row, by the marks on its object's columns.
import { isObject, type JsonObject, parseExactly, stringifyExactly, tryParse } from '../../core/json.js';
import type { Row } from '../../core/writer.js';
import type { ObjectDefinition } from './definition.js';

function withoutKeys(list: string, keys: string[]): string {
  const items = parseExactly(list) as JsonObject[];
  if (!items.some((item) => keys.some((key) => key in item))) return list;
  const kept = items.map((item) => Object.fromEntries(Object.entries(item).filter(([key]) => !keys.includes(key))));
  return stringifyExactly(kept);
}

/** The row without its personal data. `bigquery/erasure/stored.ts` does the same in SQL. */
export function eraseRow({ columns }: ObjectDefinition, row: Row): Row {
  const cells = Object.entries(row).map(([name, value]): [string, Row[string]] => {
    const personal = columns[name]?.personal;
    if (!personal || value === null) return [name, value];
    return [name, personal === true ? null : withoutKeys(String(value), personal)];
  });
  return Object.fromEntries(cells);
}

function textsOf(value: unknown): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(textsOf);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

/** Every personal value of a row. A JSON cell may be text, or parsed. */
export function personalTexts({ columns }: ObjectDefinition, row: Row): string[] {
  return Object.entries(row).flatMap(([name, cell]) => {
    const { personal, type } = columns[name] ?? {};
    if (!personal) return [];
    const value = type === 'JSON' && typeof cell === 'string' ? (tryParse(cell) ?? cell) : cell;
    if (personal === true || !Array.isArray(value)) return textsOf(value);
    return textsOf(value.map((item: JsonObject) => personal.map((key) => item[key])));
  });
}
