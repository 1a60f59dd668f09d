// Promises 7 and 9: what verify may say of the table, and when an order may be marked deleted.
import type { KnownFault } from './excuses.js';
import { idOf, type Ledger, newestRows, type Row, timeOf } from './ledger.js';
import { HOUR, type Met, type Report, type Run, secondOf, type Violate } from './run.js';

/** Two periods of the hourly schedule. Until then a change past the cursor may be left to the sync. */
const PATIENCE_MS = 2 * HOUR;

/** Verify cannot find an order that the table lacks and Shopify leaves out of its lists, and must then say so. */
export function isSaidToBeUnlisted(id: string, warnings: string[], { unlisted }: Met) {
  return unlisted.has(id) && /cannot tell/.test(warnings.join());
}

export class Audit {
  readonly checked = { allClears: 0, alarms: 0 };
  readonly marked = new Set<string>();
  /** By the id of a deleted order, when a sync last confirmed its deletion: the rows that the table had until then. */
  private readonly rowsWhenConfirmed = new Map<string, Row[]>();

  constructor(
    private readonly ledger: Ledger,
    private readonly violate: Violate,
    /** Whether Shopify has been asked for an order by its id, since its deletion. */
    private readonly wasAsked: (id: string) => boolean,
  ) {}

  checkTombstone({ name }: Pick<Run, 'name'>, row: Row) {
    const id = idOf(row);
    if (this.marked.has(id)) return;
    this.marked.add(id);
    const said = `After ${name}, order ${id} is marked deleted`;
    if (!this.ledger.deletions.has(id)) this.violate('true tombstone', `${said}, and the shop has it.`);
    else if (!this.wasAsked(id)) this.violate('true tombstone', `${said}, and nobody asked Shopify for it.`);
  }

  noteConfirmed(ids: string[], rowsBefore: Row[]) {
    for (const id of ids) this.rowsWhenConfirmed.set(id, rowsBefore);
  }

  /** None of these orders may be left in the view: its newest row must be a tombstone, if it has any. */
  expectDeleted(run: Pick<Run, 'name'> & { kind?: Run['kind'] }, ids: string[], rows: Row[]) {
    const newest = newestRows(rows);
    for (const id of this.unmarked(rows).filter((other) => ids.includes(other))) {
      const isNewest = (row: Row) => idOf(row) === id && row.synced_at === newest.get(id)!.synced_at;
      const cameLater = run.kind === 'sync' && this.rowsWhenConfirmed.get(id)?.some(isNewest) === false;
      const detail = `After ${run.name}, order ${id} is deleted in the shop, and its newest row is no tombstone.`;
      const fault = 'a row that is stored after its order was deleted stays in the view';
      this.violate('deletions marked', detail, cameLater ? fault : undefined);
    }
  }

  /** The deleted orders whose newest row is no tombstone. */
  unmarked(rows: Row[]) {
    const newest = newestRows(rows);
    return [...this.ledger.deletions.keys()].filter((id) => newest.has(id) && !newest.get(id)!.deleted_at);
  }

  /** For a verify that ran alone and repaired nothing, so that `rows` are those that it saw. */
  checkVerdict(run: Run, { fromMs, differences, newer, warnings }: Report, rows: Row[], met: Met) {
    const { ledger } = this;
    const newest = newestRows(rows);
    const differing = ledger.ids().filter((id) => !ledger.holds(newest.get(id), id));
    const deleted = this.unmarked(rows);
    if (differences !== 0) {
      this.checked.alarms++;
      if (differing.length + deleted.length === 0 && run.calm && met.faults.size === 0)
        this.violate('true alarm', `${run.name} found ${differences} differences, and the table equals the shop.`);
      return;
    }

    this.checked.allClears++;
    const blame = (id: string, fact: string, fault?: KnownFault) =>
      run.everSkipped.has(id) ||
      this.violate('true all-clear', `${run.name} was green, and order ${id} ${fact}.`, fault);
    for (const id of deleted) {
      const inRange = timeOf(newest.get(id)!.updated_at) >= fromMs;
      if (inRange && ledger.deletions.get(id)!.atMs <= run.askedAtMs) blame(id, 'is deleted in the shop alone');
    }
    for (const id of differing) {
      const { atMs, shownAtMs, unlisted } = ledger.current(id);
      if (atMs < fromMs || shownAtMs > run.askedAtMs) continue;
      if (!newest.has(id) && isSaidToBeUnlisted(id, warnings, met)) continue;
      const mayWait = secondOf(atMs) > (run.cursorMs ?? -Infinity) && run.askedAtMs - atMs <= PATIENCE_MS;
      if (unlisted && !newest.has(id)) blame(id, 'has no row', 'an order dated in the future is never listed');
      else if (!mayWait) blame(id, newest.has(id) ? 'has a stale row' : 'has no row');
      else if (!newer) blame(id, 'waits for the sync, which the report does not say');
    }
  }
}
