import type { Change } from './collection.js';
import type { Id } from './ids.js';
import type { ShopifySettings } from './options.js';
import type { Kind } from './record.js';
import { parseTime, toWholeSecond } from './time.js';

interface ShopEvent {
  id: number;
  verb: 'create' | 'destroy';
  kind: Kind;
  subjectId: Id;
  createdMs: number;
  visibleAtMs: number;
}

type Search = Partial<Record<'verb' | 'kind' | 'from' | 'to', string>>;

/** The shop's log of creations and deletions. */
export class Events {
  readonly #events: ShopEvent[] = [];
  readonly #settings: ShopifySettings;

  constructor(settings: ShopifySettings) {
    this.#settings = settings;
  }

  record({ kind, action, id: subjectId }: Change): void {
    if (action === 'update') return;
    const nowMs = this.#now();
    const times = { createdMs: toWholeSecond(nowMs), visibleAtMs: nowMs + this.#settings.eventDelayMs };
    const verb = action === 'create' ? 'create' : 'destroy';
    this.#events.push({ id: this.#events.length + 1, verb, kind, subjectId, ...times });
  }

  find(search: Search): ShopEvent[] {
    const { verb, kind, from, to }: Search = this.#settings.events === 'unfiltered' ? {} : search;
    const fromMs = parseTime(from, this.#settings.timeZone) ?? -Infinity;
    const toMs = parseTime(to, this.#settings.timeZone) ?? Infinity;
    return this.#events.filter(
      (event) =>
        event.visibleAtMs <= this.#now() &&
        event.createdMs >= fromMs &&
        event.createdMs <= toMs &&
        event.verb === (verb ?? event.verb) &&
        event.kind.toUpperCase() === (kind ?? event.kind).toUpperCase(),
    );
  }

  #now(): number {
    return Date.now() + this.#settings.clockOffsetMs;
  }
}
