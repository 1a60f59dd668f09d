import Big from 'big.js';
import { digitsOf, isObject, parseExactly } from '../../core/json.js';
import type { Row } from '../../core/writer.js';
import type { ColumnType } from '../model/definition.js';
import { idText } from '../model/ids.js';

/** The keys of a line item that are the same in both APIs. */
const COMMON_KEYS = ['id', 'title', 'quantity', 'current_quantity', 'price'];

/** Only REST gives a line item this key. A change of SHOPIFY_API must not make the whole table look stale. */
const REST_ONLY_KEY = 'fulfillment_service';
/** For an order in one of these states, REST says only whether a part of it has shipped. */
const GRAPHQL_ONLY_STATUSES = ['in_progress', 'on_hold', 'pending_fulfillment', 'request_declined', 'scheduled'];

function sameId(key: string, first: unknown, second: unknown): boolean {
  return /(?:^|_)id$/.test(key) && idText(first) !== undefined && idText(first) === idText(second);
}

function sameNumber(first: string, second: string): boolean {
  // BigQuery keeps 64-bit integers exact inside JSON, and all other numbers as doubles.
  return [first, second].every((digits) => /^-?\d{1,19}$/.test(digits))
    ? BigInt(first) === BigInt(second)
    : Number(first) === Number(second);
}

function sameJson(first: unknown, second: unknown): boolean {
  const [firstDigits, secondDigits] = [digitsOf(first), digitsOf(second)];
  if (firstDigits !== undefined && secondDigits !== undefined) return sameNumber(firstDigits, secondDigits);
  if (Array.isArray(first) && Array.isArray(second)) {
    return first.length === second.length && first.every((item, index) => sameJson(item, second[index]));
  }
  if (!isObject(first) || !isObject(second)) return first === second;
  const crossApi = REST_ONLY_KEY in first !== REST_ONLY_KEY in second && 'price' in first;
  const keys = crossApi
    ? COMMON_KEYS.filter((key) => key in first && key in second)
    : Object.keys({ ...first, ...second });
  return keys.every((key) => sameJson(first[key], second[key]) || sameId(key, first[key], second[key]));
}

function sameValue(type: ColumnType, first: Row[string], second: Row[string]): boolean {
  if (first === second) return true;
  if (typeof first !== 'string' || typeof second !== 'string') return false;
  if (type === 'NUMERIC') return new Big(first).eq(second);
  if (type === 'TIMESTAMP') return Date.parse(first) === Date.parse(second);
  return type === 'JSON' && sameJson(parseExactly(first), parseExactly(second));
}

/** Whether a status that only GraphQL has may be the one that REST gave for the other row. */
function sameFulfillment(rest: Row, graphql: Row): boolean {
  return (
    GRAPHQL_ONLY_STATUSES.includes(String(graphql.fulfillment_status)) &&
    (rest.fulfillment_status ?? 'partial') === 'partial' &&
    String(rest.line_items).includes(`"${REST_ONLY_KEY}":`)
  );
}

/** Compares by meaning, since BigQuery rewrites decimals and reorders the keys of JSON. */
export function sameContent(first: Row, second: Row, columns: [string, ColumnType][]): boolean {
  return columns.every(
    ([name, type]) =>
      sameValue(type, first[name] ?? null, second[name] ?? null) ||
      (name === 'fulfillment_status' && (sameFulfillment(first, second) || sameFulfillment(second, first))),
  );
}
