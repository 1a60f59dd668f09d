import { isObject } from '../values.js';
import type { Id } from './ids.js';

/** A record or part of one, shaped as REST gives it. */
export type Fields = Record<string, unknown>;

export type Kind = 'Order' | 'Customer' | 'Product';

/** One state of a record. Its body is rendered on demand, which keeps a million of them small. */
export interface Version {
  readonly id: Id;
  /** The record's place in creation order, from which its generated body follows. */
  readonly serial: number;
  readonly createdMs: number;
  readonly updatedMs: number;
  readonly overrides: Fields | undefined;
}

/** Unlike `structuredClone`, keeps lossless numbers whole. */
export function copy<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(copy) as Value;
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copy(inner)])) as Value;
}

export function objectsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
