// For each page of a sync: what is to be sent of it, and what the run learns from its fate.
import { culpritsOf } from '../rejected.js';
import { idsOf } from '../cursor/state.js';
import type { Explanation } from '../errors.js';
import { indexSent, packIds } from './sent-pages.js';
import { trackSent } from './insert-ids.js';
import { earlier, iso, later, SECOND_MS } from '../instants.js';
import type { Mapped, MapRules, Page } from '../page.js';
import { fingerprintsOf } from './fingerprints.js';
import type { Span } from '../spans.js';
import { noteCulprits, type SyncRun } from './run.js';
import { tuningOf } from '../tuning.js';
import { windowStart } from '../time-range.js';

/** A page that was read by time comes with its slice. One that was read by id has none. */
export interface PageBooks {
  rulesFor: (page: Page, slice?: Span) => MapRules;
  /** Call it only once BigQuery has acknowledged every chunk of the page. */
  noteDelivered: (page: Page, rules: MapRules, mapped: Mapped, slice?: Span) => void;
  /** Tells whether the run may go on to other pages: only if some records are to blame, and not too many. */
  noteFault: (page: Page, fault: Explanation, slice?: Span) => boolean;
}

/** Where in time a page's records lie, or may lie. */
function spanOf({ lowest, highest }: Page, { from, to }: Span): Span {
  return lowest && highest ? { from: lowest, to: highest } : { from, to };
}

function byId(ids: string[], timeOf: (id: string) => string | undefined): Record<string, string> {
  return Object.fromEntries(ids.map((id) => [id, timeOf(id)]).filter(([, time]) => time)) as Record<string, string>;
}

export function openBooks(run: SyncRun, continued: boolean): PageBooks {
  const sentLately = trackSent(run.sentUntil, continued);
  const sentEarlier = indexSent(run.headway.sent);
  const skipped = new Set(idsOf(run.skipped));
  const windowEnd = run.reading.range.to;
  const highestWith = (page: Page): string => later(run.highest, earlier(page.highest ?? run.highest, windowEnd));

  /** The time of a stored row that was stamped before Shopify's clock went back. */
  function stampAhead(id: string): string | undefined {
    const storedMs = (run.recent[id]?.[1] ?? 0) * SECOND_MS;
    const isAhead = run.resumeAt && storedMs > Date.parse(run.resumeAt) && storedMs <= Date.parse(run.cursor);
    return isAhead ? iso(storedMs) : undefined;
  }

  function rememberFrom(page: Page, slice?: Span): string {
    // A record outside its window may be listed in every run, whatever its time.
    if (page.strays?.length) return iso(0);
    // A page read by id leaves no trace in the headway. If the run fails, the next may list its records anywhere.
    return slice ? windowStart(highestWith(page), run.overlapMs) : run.reading.range.from;
  }

  return {
    rulesFor(page, slice) {
      const { ids, strays = [] } = page;
      const owed = new Set([...(slice ? run.headway.owed : []), ...run.blamed]);
      const lately = sentLately(ids);
      return {
        skipped: ids.filter((id) => skipped.has(id) || owed.has(id)),
        delivered: fingerprintsOf(run.recent, ids),
        deliveredUpTo: slice && byId(ids, (id) => sentEarlier.get(id)),
        notBefore: byId(ids, stampAhead),
        rememberFrom: rememberFrom(page, slice),
        bareIdsExcept: lately && { ...lately, sentIds: [...lately.sentIds, ...strays] },
      };
    },

    noteDelivered(page, rules, { recent, unchanged, chunks }, slice) {
      Object.assign(run.recent, recent);
      for (const id of page.strays ?? []) {
        const entry = run.recent[id];
        if (entry) entry[1] = Math.max(entry[1], Date.parse(windowEnd) / SECOND_MS);
      }
      run.inserted += chunks.reduce((sum, { rows }) => sum + rows, 0);
      run.unchanged += unchanged;
      const ids = page.ids.filter((id) => !rules.skipped.includes(id));
      if (slice) {
        run.highest = highestWith(page);
        run.sent.push({ ...spanOf(page, slice), ids: packIds(ids) });
      } else {
        run.headway = { ...run.headway, owed: run.headway.owed.filter((id) => !ids.includes(id)) };
        run.culprits = run.culprits.filter((id) => !ids.includes(id));
        run.refetched.push(...ids);
      }
    },

    noteFault(page, fault, slice) {
      const culprits = culpritsOf(fault);
      if (!culprits) return false;
      const { maxCulprits } = tuningOf(run.job);
      noteCulprits(run, fault, culprits);
      if (slice) run.held.push(spanOf(page, slice));
      else run.culprits = run.culprits.filter((id) => !page.ids.includes(id));
      return Math.max(run.blamed.length, run.held.length, 1) <= maxCulprits;
    },
  };
}
