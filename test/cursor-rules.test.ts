// The cursor's transitions, with no server.
import assert from 'node:assert/strict';
import { emptyState, summaryOf } from '../src/core/cursor/state.js';
import { transitions } from '../src/core/cursor/rules.js';
import { NO_HEADWAY } from '../src/core/sync/sent-pages.js';
import { iso } from '../src/core/instants.js';
import { BEGINNING } from '../src/core/time-range.js';

const HOUR = 3600;
const at = (seconds: number) => iso(1.8e12 + seconds * 1000);
const counts = { read: 0, inserted: 0, unchanged: 0 };

function newCursor() {
  const state = emptyState();
  let runs = 0;
  /** Begins and opens a run at `now`, with Shopify's clock `skew` seconds ahead. */
  function open(now: number, skew = 0, found = {}) {
    const workflowId = `run-${++runs}`;
    transitions.begin(state, { workflowId, startedAt: at(now), firstRunAt: at(now), ended: [] }, at(now));
    const clock = { windowEnd: at(now + skew), skewMs: skew * 1000, workerSkewMs: skew * 1000 };
    const opened = transitions.open(state, { workflowId, ...clock, tableEmpty: runs === 1, ...found }, at(now))!;
    const outcome = { workflowId, counts, warnings: [] };
    const before = opened.resumeAt ?? opened.cursor;
    return {
      ...opened,
      commit: (after: number) =>
        transitions.commit(state, { ...outcome, before, after: at(after), recent: {}, refetch: [] }, at(now)).cursor,
      fail: (owed: string[]) => {
        const left = {
          headway: { ...NO_HEADWAY, owed, done: [{ from: at(-9), to: at(-5) }] },
          recent: {},
          culprits: owed,
          refetched: [],
        };
        return transitions.fail(state, { ...outcome, failure: 'No', left }, at(now));
      },
    };
  }
  return { state, open };
}

describe("The cursor's rules", () => {
  it('pin the first start, move the cursor only on a commit, and never move it back', () => {
    const { open } = newCursor();
    assert.equal(open(0).fail([]), at(0));
    const [slow, quick] = [open(100), open(200)];
    assert.deepEqual([quick.cursor, quick.sentUntil], [at(0), at(100)]);
    assert.deepEqual([quick.commit(150), slow.commit(90), slow.commit(90)], [at(150), at(150), at(150)]);
  });

  it('keep the headway of the latest window until a success, and out of the memo', () => {
    const { state, open } = newCursor();
    const [older, newer] = [open(0), open(10)];
    newer.fail(['1']);
    older.fail(['2']);
    const next = open(20);
    assert.deepEqual([next.headway?.owed, next.culprits, 'headway' in summaryOf(state)], [['1'], ['1'], false]);
    next.commit(15);
    next.fail(['3']);
    assert.deepEqual([state.headway, state.culprits], [undefined, undefined]);
  });

  it("read from before the cursor when Shopify's clock went back, though the hour has caught up with it", () => {
    const { open } = newCursor();
    open(0).commit(0);
    open(HOUR, HOUR).commit(2 * HOUR - 60);
    const after = open(2 * HOUR);
    assert.deepEqual([after.resumeAt, after.clockWentBack], [at(HOUR - 1), true]);
    after.fail([]);
    assert.equal(open(2 * HOUR + 1).commit(HOUR + 600), at(2 * HOUR - 60));
    const later = open(3 * HOUR);
    assert.deepEqual([later.resumeAt, later.clockWentBack], [at(HOUR + 600), false]);
    later.commit(2 * HOUR);
    assert.equal(open(4 * HOUR).resumeAt, undefined);
  });

  it('refuse the commit of a run that read by the clock before it went back', () => {
    const { open } = newCursor();
    open(0).commit(0);
    const fast = open(10, HOUR);
    open(20);
    assert.throws(() => fast.commit(HOUR), /moved back during this run/);
  });

  it('see that a cursor with no reading of the clock lies ahead of the window', () => {
    const { state, open } = newCursor();
    open(0, HOUR).commit(HOUR);
    delete state.clock;
    assert.equal(open(600).resumeAt, at(-1));
  });

  it('go on after a run on a worker whose own clock was fast', () => {
    const { open } = newCursor();
    open(0).commit(0);
    open(10, 0, { workerSkewMs: -HOUR * 1000 }).commit(5);
    assert.equal(open(20).commit(15), at(15));
  });

  it('forget what a failed run delivered to a table that has since been replaced or emptied', () => {
    const first = { tableCreatedAt: at(-100) };
    for (const [found, done] of [
      [first, 1],
      [{ tableCreatedAt: at(5) }, 0],
      [{ ...first, tableEmpty: true }, 0],
    ] as const) {
      const { open } = newCursor();
      open(0, 0, first).fail(['1']);
      const { headway } = open(10, 0, found);
      assert.deepEqual([headway?.done.length, headway?.owed], [done, ['1']]);
    }
  });

  it('warn a first sync whose filter is wider than that of the history before it', () => {
    const { state, open } = newCursor();
    transitions.handOver(state, { end: at(0), filter: [[{ field: 'financial_status', value: 'paid' }]] });
    assert.match(String(open(10).filterWarnings), new RegExp(`backfill --from ${BEGINNING.at}`));
  });

  it('allow 1,000 skips, and change nothing when they refuse', () => {
    const { state } = newCursor();
    const ids = Array.from({ length: 1001 }, (_, index) => String(index + 1));
    assert.throws(() => transitions.skip(state, { ids, reason: 'bad' }, at(0)), /At most 1000/);
    assert.throws(() => transitions.skip(state, { ids: ids.slice(1), reason: '悪'.repeat(200) }, at(0)), /shorter/);
    transitions.skip(state, { ids: ids.slice(1), reason: 'x'.repeat(200) }, at(0));
    assert.throws(() => transitions.unskip(state, { ids: ['2', '1'] }, at(1)), /1 is not set aside/);
    transitions.unskip(state, { ids: ['2', '3'] }, at(1));
    assert.deepEqual([state.skipped.length, state.refetch.map(({ id }) => id)], [998, ['2', '3']]);
  });
});
