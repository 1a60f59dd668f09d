import type { Id } from './ids.js';
import type { Version } from './record.js';
import { type Position, SortedIndex, type SortKey, type TimeRange } from './sorted-index.js';

export interface Filter {
  createdMs: TimeRange;
  updatedMs: TimeRange;
  accepts?: (version: Version) => boolean;
}

export interface PageRequest {
  filter: Filter;
  sortKey: SortKey;
  descending: boolean;
  after: Position | undefined;
  size: number;
}

export function everything(): Filter {
  return { createdMs: { minMs: -Infinity, maxMs: Infinity }, updatedMs: { minMs: -Infinity, maxMs: Infinity } };
}

const within = (timeMs: number, { minMs, maxMs }: TimeRange): boolean => timeMs >= minMs && timeMs <= maxMs;
const isUnbounded = ({ minMs, maxMs }: TimeRange): boolean => minMs === -Infinity && maxMs === Infinity;

export function matches(version: Version, { createdMs, updatedMs, accepts }: Filter): boolean {
  return within(version.createdMs, createdMs) && within(version.updatedMs, updatedMs) && (accepts?.(version) ?? true);
}

/** What reads can see: one version of each record, paged by key over live data. */
export class VisibleRecords {
  readonly #versions = new Map<Id, Version>();
  readonly #indexes = new Map<SortKey, SortedIndex>();

  get(id: Id): Version | undefined {
    return this.#versions.get(id);
  }

  ids(): Iterable<Id> {
    return this.#versions.keys();
  }

  put(version: Version): void {
    const previous = this.#versions.get(version.id);
    for (const index of this.#indexes.values()) {
      if (previous) index.delete(previous);
      index.insert(version);
    }
    this.#versions.set(version.id, version);
  }

  delete(id: Id): void {
    const version = this.#versions.get(id);
    if (version) for (const index of this.#indexes.values()) index.delete(version);
    this.#versions.delete(id);
  }

  /** Before many changes: one sort at the next read is cheaper than keeping the indexes in order. */
  dropIndexes(): void {
    this.#indexes.clear();
  }

  page({ filter, sortKey, descending, after, size }: PageRequest): { versions: Version[]; hasMore: boolean } {
    const index = this.#index(sortKey);
    let [start, end] = index.span(filter);
    if (after && descending) end = Math.min(end, index.countBefore(after));
    if (after && !descending) start = Math.max(start, index.countThrough(after));

    const versions: Version[] = [];
    for (let step = 0; step < end - start; step++) {
      const version = index.versions[descending ? end - 1 - step : start + step];
      if (!version || !matches(version, filter)) continue;
      if (versions.length === size) return { versions, hasMore: true };
      versions.push(version);
    }
    return { versions, hasMore: false };
  }

  count(filter: Filter): number {
    const byCreation = isUnbounded(filter.updatedMs);
    const index = this.#index(byCreation ? 'createdMs' : 'updatedMs');
    const [start, end] = index.span(filter);
    if (!filter.accepts && (byCreation || isUnbounded(filter.createdMs))) return Math.max(0, end - start);
    return index.versions.slice(start, end).filter((version) => matches(version, filter)).length;
  }

  #index(key: SortKey): SortedIndex {
    const index = this.#indexes.get(key) ?? new SortedIndex(key, this.#versions.values());
    this.#indexes.set(key, index);
    return index;
  }
}
