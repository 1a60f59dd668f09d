import { compareIds } from './ids.js';
import type { Version } from './record.js';

export type SortKey = 'id' | 'createdMs' | 'updatedMs';

export type Position = Pick<Version, SortKey | 'serial'>;

/** The position of the nth item of a list that has a fixed order. */
export const positionAt = (serial: number): Position => ({ id: '', serial, createdMs: 0, updatedMs: 0 });

/** Both ends are inclusive. */
export interface TimeRange {
  minMs: number;
  maxMs: number;
}

/** Versions in ascending order of one key, with ties in the order of creation. */
export class SortedIndex {
  readonly #key: SortKey;
  readonly versions: Version[];

  constructor(key: SortKey, versions: Iterable<Version>) {
    this.#key = key;
    this.versions = [...versions].sort((left, right) => this.#compare(left, right));
  }

  insert(version: Version): void {
    this.versions.splice(this.countBefore(version), 0, version);
  }

  delete(version: Version): void {
    this.versions.splice(this.countBefore(version), 1);
  }

  countBefore(position: Position): number {
    return this.#countWhile((version) => this.#compare(version, position) < 0);
  }

  countThrough(position: Position): number {
    return this.#countWhile((version) => this.#compare(version, position) <= 0);
  }

  /** The part of the index, end exclusive, outside which nothing is in range. */
  span(ranges: Record<'createdMs' | 'updatedMs', TimeRange>): [start: number, end: number] {
    const key = this.#key;
    if (key === 'id') return [0, this.versions.length];
    const { minMs, maxMs } = ranges[key];
    return [this.#countWhile((version) => version[key] < minMs), this.#countWhile((version) => version[key] <= maxMs)];
  }

  #compare(left: Position, right: Position): number {
    const key = this.#key;
    return (key === 'id' ? compareIds(left.id, right.id) : left[key] - right[key]) || left.serial - right.serial;
  }

  #countWhile(holds: (version: Version) => boolean): number {
    let low = 0;
    let high = this.versions.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const version = this.versions[middle];
      if (version && holds(version)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
