// The pure rules of src/core, and the rate limiter, with no server.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Budget } from '../src/core/paging/budget.js';
import { boundSent, indexSent, packIds, slower, unpackIds } from '../src/core/sync/sent-pages.js';
import { insertIdOf, sentUntil, trackSent } from '../src/core/sync/insert-ids.js';
import { iso } from '../src/core/instants.js';
import { pruneRecent } from '../src/core/sync/fingerprints.js';
import { fillPages, newSlice, partsFor, shareOut, sliceSize } from '../src/core/paging/slices.js';
import { within, without } from '../src/core/spans.js';
import { addAmount, addFinding, emptyTally, sumOf } from '../src/core/verify/tally.js';
import { TUNING, tuningOf } from '../src/core/tuning.js';
import { exclusiveEnd, isEmpty, rangeOf, windowStart } from '../src/core/time-range.js';
import { Bucket } from '../src/shopify/bucket.js';

const at = (seconds: number) => iso(seconds * 1000);
const span = (from: number, to: number) => ({ from: at(from), to: at(to) });

describe('A window', () => {
  it('begins the overlap before its cursor, on a whole second', () => {
    assert.equal(windowStart(at(100), 30_500), at(69));
  });

  it("includes a user's start and excludes their end, and never passes Shopify's present", () => {
    const range = rangeOf('updated_at', { at: at(10.5) }, { at: at(20) }, at(100));
    assert.deepEqual([range.from, range.to, exclusiveEnd(range)], [at(11), at(19), at(20)]);
    assert.deepEqual(rangeOf('created_at', { ageMs: 5000 }, { at: at(999) }, at(100)), {
      field: 'created_at',
      ...span(95, 100),
    });
    assert.deepEqual([isEmpty(span(5, 5)), isEmpty(span(6, 5))], [false, true]);
  });

  it('is shared out, second by second, between any stretches and what is left without them', () => {
    const pairs = fc.array(fc.tuple(fc.nat(40), fc.nat(40)), { maxLength: 6 });
    const secondsOf = (spans: { from: string; to: string }[]) =>
      spans.flatMap(({ from, to }) => [...Array(41).keys()].filter((second) => from <= at(second) && at(second) <= to));
    fc.assert(
      fc.property(pairs, (ends) => {
        const [whole, parts] = [span(5, 35), ends.map(([from, to]) => span(from, to))];
        const isTaken = (second: number) => secondsOf(parts).includes(second);
        assert.deepEqual(secondsOf(within(whole, parts)), secondsOf([whole]).filter(isTaken));
        assert.deepEqual(
          secondsOf(without(whole, parts)),
          secondsOf([whole]).filter((second) => !isTaken(second)),
        );
      }),
      { seed: 1 },
    );
  });
});

describe('A slice', () => {
  it('is cut only before it is started, and never finer than a second', () => {
    const slice = newSlice(0, 99_000, 4000);
    assert.equal(partsFor(slice, 1000, 8), 4);
    assert.equal(partsFor(slice, 3500, 8, 1.25), 1);
    assert.equal(partsFor({ ...slice, token: 'next' }, 1000, 8), 1);
    assert.equal(partsFor({ ...slice, pass: 1 }, 1000, 8), 1);
    assert.equal(partsFor(newSlice(0, 1000, 4000), 1000, 8), 2);
  });

  it('keeps every lane busy, within bounds, and shares what was not counted evenly', () => {
    const sizes = [10, 30_000, 1e6].map((total) => sliceSize(total, 5, tuningOf({})));
    assert.deepEqual(sizes, [1000, 6000, 10_000]);
    const parts = shareOut(100, Array(3).fill(newSlice(0, 0, 0)), [40]);
    assert.deepEqual(
      parts.map(({ expected }) => expected),
      [40, 30, 30],
    );
  });

  it('is made to end on a nearly full page, but never takes from one that may hold a sale', () => {
    const parts = [1010, 1200, 1100, 9000].map((count, index) => newSlice(index * 1e6, index * 1e6 + 999_000, count));
    assert.deepEqual(
      fillPages(parts, 2000, 30).map(({ from, expected }) => [Date.parse(from) / 1000, expected]),
      [
        [0, 970],
        [961, 1220],
        [1984, 1120],
        [3000, 9000],
      ],
    );
  });
});

describe('An insert id', () => {
  const record = { id: '7', createdAt: at(50), updatedAt: at(60) };
  const idWith = (sent: Parameters<typeof insertIdOf>[1], other = {}) =>
    insertIdOf({ ...record, ...other }, sent, () => 'print');

  it('is bare only for a record that cannot have gone out lately', () => {
    assert.equal(idWith({ sentIds: [], createdBy: null }), '7');
    assert.equal(idWith({ sentIds: ['8'], createdBy: at(49) }), '7');
    assert.equal(idWith({ sentIds: [], createdBy: at(50) }), '7:print');
    assert.equal(idWith({ sentIds: ['7'], createdBy: null }), '7:print');
    assert.equal(idWith({ sentIds: [], createdBy: at(55) }, { createdAt: at(1e9) }), '7:print');
    assert.equal(idWith(undefined), '7:print');
  });

  it('takes account of what the run has met, and of other runs for 15 minutes', () => {
    const track = trackSent(null, false);
    assert.deepEqual([track(['1', '2'])?.sentIds, track(['2', '3'])?.sentIds], [[], ['2']]);
    assert.equal(trackSent(null, true)(['1']), undefined);
    const lastWrite = { windowEnd: at(10), closedAt: at(100) };
    assert.deepEqual([sentUntil([], lastWrite, at(999)), sentUntil([], lastWrite, at(1000))], [at(10), null]);
    assert.equal(sentUntil([at(30), at(20)], lastWrite, at(101)), at(30));
  });
});

describe('What a run remembers', () => {
  it('keeps every digit of the ids that it sent, and the latest time for each', () => {
    const ids = ['9223372036854775807', '5', '9007199254740993'];
    assert.deepEqual(unpackIds(packIds(ids)), ['5', '9007199254740993', '9223372036854775807']);
    assert.deepEqual(unpackIds(packIds([])), []);
    const pages = [9, 4].map((to) => ({ ...span(0, to), ids: packIds(['5']) }));
    assert.equal(indexSent(pages).get('5'), at(9));
  });

  it('fits a payload, and says how far it has forgotten', () => {
    const all = Object.fromEntries(
      Array.from({ length: 60_000 }, (_, index) => [5e12 + index, ['abcdefghijk', 1.7e9 + index] as [string, number]]),
    );
    const { recent, forgotten } = pruneRecent(all, at(0));
    assert.ok(JSON.stringify(recent).length <= 1_400_001 && Object.keys(recent).length > 30_000);
    assert.equal(forgotten, at(1.7e9 + 59_999 - Object.keys(recent).length));
    assert.deepEqual(Object.keys(pruneRecent(all, at(1.7e9 + 59_999)).recent), ['5000000059999']);
    assert.equal(boundSent(Array(10).fill({ ...span(0, 1), ids: '1'.repeat(99_000) })).length, 4);
  });

  it('slows down to one lane and most of a page', () => {
    assert.deepEqual(slower({ lanes: 20, sliceSize: 10_000 }, 250), { lanes: 5, sliceSize: 2500 });
    assert.deepEqual(slower({ lanes: 1, sliceSize: 200 }, 250), { lanes: 1, sliceSize: 200 });
  });
});

describe('A tally', () => {
  it('adds money exactly, counts every finding and keeps ten ids of each kind', () => {
    const part = emptyTally();
    addAmount(part, 'KWD', 'shopify', '0.1');
    addAmount(part, 'KWD', 'shopify', '12345678901234567890.002');
    addFinding(part.missing, ['1', '2', '3', '4', '5', '6']);
    const sum = sumOf(part, part);
    assert.deepEqual(sum.totals, { KWD: { shopify: '24691357802469135780.204', bigquery: '0' } });
    assert.deepEqual([sum.missing.count, sum.missing.sampleIds.length, sum.stale.count], [12, 10, 0]);
  });
});

describe('The budget of a history', () => {
  const tuning = { ...TUNING, historyBytes: 1000, historyCalls: 5, scheduledBytes: 100 };

  it('counts pages under way as spent, four times each, but always allows a first call', () => {
    const budget = new Budget(tuning, 0, 100);
    const allowed = [0, 1].map(() => (budget.startFetch(), budget.allowsCall));
    assert.deepEqual(allowed, [true, false]);
    budget.endFetch(10);
    assert.deepEqual([budget.allowsCall, budget.pageBytes], [true, 90]);
    budget.startCounts(3);
    assert.equal(budget.allowsCall, false);
    assert.equal(new Budget(tuning, 5000, 100).allowsCall, true);
  });

  it('schedules a page when there is room, or when it is alone', () => {
    const budget = new Budget(tuning, 0, 0);
    assert.equal(budget.canCarry(500), true);
    budget.carry(60);
    assert.deepEqual([budget.canCarry(40), budget.canCarry(41)], [true, false]);
    budget.release(60);
    assert.equal(budget.canCarry(41), true);
  });
});

describe('The rate limiter', () => {
  /** It drains so slowly that whatever must wait, waits for good. */
  async function bucketAt(used: number) {
    const bucket = new Bucket();
    const reading = { used, size: 100, drainPerSecond: 0.001 };
    await bucket.run(
      1,
      {},
      () => Promise.resolve(),
      () => reading,
    );
    const [sent, stop] = [[] as string[], new AbortController()];
    const call = (name: string, background = false) =>
      bucket.run(
        1,
        { background, signal: stop.signal },
        async () => sent.push(name),
        () => undefined,
      );
    /** Gives the calls that went out, and how each ended. */
    async function settle(...calls: Promise<unknown>[]) {
      await new Promise(setImmediate);
      stop.abort();
      return [sent, (await Promise.allSettled(calls)).map(({ status }) => status)];
    }
    return { bucket, call, settle };
  }

  it('leaves a fifth of the bucket to the hourly run, which passes a waiting backfill', async () => {
    const { call, settle } = await bucketAt(80);
    assert.deepEqual(await settle(call('backfill', true), call('sync')), [['sync'], ['rejected', 'fulfilled']]);
  });

  it("stops short of the limit by Shopify's own reading, and during a pause", async () => {
    const full = await bucketAt(94);
    assert.deepEqual((await full.settle(full.call('first'), full.call('second')))[0], ['first']);
    const paused = await bucketAt(0);
    paused.bucket.pause(60_000);
    assert.deepEqual((await paused.settle(paused.call('first')))[0], []);
  });

  it('keeps its own count while a reading fits it, and takes the reading once others have made calls', async () => {
    const sentAfter = async (used: number) => {
      const { bucket, call, settle } = await bucketAt(92);
      const reading = { used, size: 100, drainPerSecond: 0.001 };
      await bucket.run(
        1.5,
        {},
        () => Promise.resolve(),
        () => reading,
      );
      return (await settle(call('first'), call('second')))[0];
    };
    assert.deepEqual([await sentAfter(94.4), await sentAfter(95)], [['first'], []]);
  });
});
