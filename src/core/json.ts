import * as lossless from 'lossless-json';

export type JsonObject = Record<string, unknown>;

// Any number that a double might write differently: long, tiny, with an exponent or trailing zero, or minus zero.
const FRAGILE_NUMBER = /[:,[]\s*(?:-0|-?(?:[\d.]{16}|\d+\.\d*0\b|0\.0{6}|[\d.]+[eE]))/;
/** An id as the value of a key. A quote that follows a letter can only end a string, so this never matches inside one. */
const LONG_INTEGER = /(\w":\s*)([1-9]\d{15,})(?=\s*[,}])/g;
/** Tells an exact number from any text that a shopper could type. */
const NUMBER_TAG = `exact${Math.random().toString(36).slice(2)}_`;
const TAGGED_NUMBER = new RegExp(`"${NUMBER_TAG}([^"]+)"`, 'g');

/** A number that keeps its digits. `stringifyExactly` writes them as they are. */
export class ExactNumber extends lossless.LosslessNumber {
  toJSON(): string {
    return NUMBER_TAG + this.value;
  }
}

/** The library's own writer takes several times as long as the native one. */
export function stringifyExactly(value: unknown): string {
  return JSON.stringify(value ?? null).replace(TAGGED_NUMBER, '$1');
}

function withExactNumbers(value: unknown): unknown {
  if (typeof value === 'string' && value.startsWith(NUMBER_TAG)) return new ExactNumber(value.slice(NUMBER_TAG.length));
  if (typeof value === 'object' && value !== null)
    for (const key in value) (value as JsonObject)[key] = withExactNumbers((value as JsonObject)[key]);
  return value;
}

/** Parses without rounding. The native parser is several times faster, and serves once long ids are in quotes. */
export function parseExactly(text: string): unknown {
  const quoted = text.replace(LONG_INTEGER, `$1"${NUMBER_TAG}$2"`);
  if (!FRAGILE_NUMBER.test(quoted)) return quoted === text ? JSON.parse(text) : withExactNumbers(JSON.parse(quoted));
  return lossless.parse(text, null, {
    parseNumber: (digits) => new ExactNumber(digits),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

/** The parser's own message quotes the text, which must not reach an error. So bad JSON gives `undefined`. */
export function tryParse(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** The digits of a parsed number, or `undefined` for any other value. */
export function digitsOf(value: unknown): string | undefined {
  return typeof value === 'number' || value instanceof lossless.LosslessNumber ? value.toString() : undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && digitsOf(value) === undefined;
}

/** What lies under these keys, one inside the other, or `undefined` if any step is missing. */
export function valueAt(value: unknown, keys: string[]): unknown {
  return keys.reduce((outer, key) => (isObject(outer) ? outer[key] : undefined), value);
}
