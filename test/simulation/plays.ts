// The fixed histories that the tests play. A change to the generator or to a twist gives a seed another history.
// To find new seeds: npm run soak -- --histories 40 --twists NAME --plant NAME
import assert from 'node:assert/strict';
import type { KnownFault } from './excuses.js';
import type { PlantName } from './planted.js';
import type { Violation } from './run.js';
import { describeVerdict, flagsOf, concurrently, type Play, simulate, type Verdict } from './simulate.js';
import { withStage } from './stage.js';
import { Tally } from './tally.js';

const CONCURRENCY = 8;

export const PLANTS: Record<PlantName, Play & { breaks: Violation['promise'] }> = {
  'insert-errors-ignored': { seed: 11131, twists: [], breaks: 'no loss' },
  'commit-before-insert': { seed: 11131, twists: [], breaks: 'cursor' },
  'no-window-end': { seed: 18136, twists: [], breaks: 'no loss' },
  'no-overlap': { seed: 26500, twists: [], breaks: 'no loss' },
  'bare-insert-id': { seed: 11131, twists: [], breaks: 'no loss' },
  'start-not-pinned': { seed: 5572, twists: [], breaks: 'no loss' },
  'dates-trusted': { seed: 15, twists: ['out-of-window'], breaks: 'no loss' },
  'clock-trusted': { seed: 22, twists: ['clock'], breaks: 'no loss' },
  'export-trusted': { seed: 477, twists: ['bulk'], breaks: 'no loss' },
  'live-bare-insert-id': { seed: 50, twists: ['live'], breaks: 'live delivery' },
  'deletion-events-ignored': { seed: 559, twists: ['audit'], breaks: 'deletions marked' },
  'stalled-sync-excused': { seed: 2, twists: ['audit'], breaks: 'true all-clear' },
  'checkpoint-forgotten': { seed: 211, twists: ['rejections'], breaks: 'no wasted work' },
  'rejected-ids-forgotten': { seed: 211, twists: ['rejections'], breaks: 'holds back only the fault' },
  'empty-answers-believed': { seed: 559, twists: ['audit'], breaks: 'true tombstone' },
  'deletion-webhook-trusted': { seed: 50, twists: ['live'], breaks: 'true tombstone' },
};

/** A history that must break a promise: by the fault that is planted in it, or by a known `fault` and nothing else. */
interface FixedPlay extends Play {
  breaks?: Violation['promise'];
  fault?: KnownFault;
}

/** When one of these faults is fixed, its test fails. Then delete it from `KnownFault`, and keep the seed as a plain history. */
export const KNOWN_FAILURES: FixedPlay[] = [
  // A backfill reads an order, which is then deleted. A sync writes the tombstone, the backfill stores its later
  // version afterwards, and no sync looks at that deletion again.
  {
    seed: 5,
    twists: ['deletions'],
    breaks: 'deletions marked',
    fault: 'a row that is stored after its order was deleted stays in the view',
  },
  // Shopify dates an edit a year ahead and keeps to the times that it is asked for. Every sync is green without it.
  { seed: 40, twists: ['out-of-window'], breaks: 'no loss', fault: 'an order dated in the future is never listed' },
];

function titleOf(play: FixedPlay) {
  if (play.plant) return `catches ${play.plant} as a breach of "${play.breaks}"`;
  if (play.fault) return `still finds the known fault that ${play.fault}`;
  return `finds every promise kept with ${flagsOf(play)}`;
}

/** Plays some histories before a suite's tests, and adds a test for each. Gives what the unplanted ones met. */
export function playAll(plays: FixedPlay[]) {
  const tally = new Tally();
  const verdicts = new Map<Play, Verdict>();

  before(async function () {
    this.timeout(1_200_000);
    await withStage(process.env.TEST_TEMPORAL_ADDRESS!, (stage) =>
      concurrently(plays, CONCURRENCY, async (play) => {
        verdicts.set(play, await simulate(stage, play, { tally: play.plant ? new Tally() : tally }));
      }),
    );
  });

  for (const play of plays) {
    const { plant, breaks, fault } = play;
    it(titleOf(play), () => {
      const verdict = verdicts.get(play)!;
      const broken = verdict.violations.map(({ promise }) => promise);
      if (plant) return assert.ok(broken.includes(breaks!), `${flagsOf(play)} broke only: ${broken}`);
      assert.deepEqual(verdict.violations, [], describeVerdict(verdict));
      const known = new Set(verdict.known.map((violation) => `${violation.promise}: ${violation.fault}`));
      assert.deepEqual([...known], fault ? [`${breaks}: ${fault}`] : []);
    });
  }
  return tally;
}
