// The fixed histories that the tests play. A change to the generator or to a twist gives a seed another history.
// To find new seeds: npm run soak -- --histories 40 --twists NAME --plant NAME
import assert from 'node:assert/strict';
import type { PlantName } from './planted.js';
import type { Violation } from './run.js';
import { describeVerdict, flagsOf, inLanes, type Play, simulate, type Verdict } from './simulate.js';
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
  'dates-trusted': { seed: 15, twists: ['strays'], breaks: 'no loss' },
  'clock-trusted': { seed: 22, twists: ['clock'], breaks: 'no loss' },
  'export-trusted': { seed: 477, twists: ['bulk'], breaks: 'no loss' },
  'live-bare-insert-id': { seed: 50, twists: ['live'], breaks: 'live delivery' },
  'deletion-events-ignored': { seed: 559, twists: ['audit'], breaks: 'deletions marked' },
  'stalled-sync-excused': { seed: 2, twists: ['audit'], breaks: 'true all-clear' },
  'checkpoint-forgotten': { seed: 211, twists: ['rejections'], breaks: 'no wasted work' },
  'rejected-ids-forgotten': { seed: 211, twists: ['rejections'], breaks: 'holds back only the fault' },
  'empty-answers-believed': { seed: 559, twists: ['audit'], breaks: 'deleted only if gone' },
  'deletion-webhook-trusted': { seed: 50, twists: ['live'], breaks: 'deleted only if gone' },
};

/** Plays some histories before a suite's tests, and adds a test for each. Gives what the unplanted ones met. */
export function playAll(plays: (Play & { breaks?: Violation['promise'] })[]) {
  const tally = new Tally();
  const verdicts = new Map<Play, Verdict>();

  before(async function () {
    this.timeout(1_200_000);
    await withStage(process.env.TEST_TEMPORAL_ADDRESS!, (stage) =>
      inLanes(plays, CONCURRENCY, async (play) => {
        verdicts.set(play, await simulate(stage, play, { tally: play.plant ? new Tally() : tally }));
      }),
    );
  });

  for (const play of plays) {
    const { plant, breaks } = play;
    const title = plant
      ? `catches ${plant} as a breach of "${breaks}"`
      : `finds every promise kept with ${flagsOf(play)}`;
    it(title, () => {
      const verdict = verdicts.get(play)!;
      const broken = verdict.violations.map(({ promise }) => promise);
      if (breaks) assert.ok(broken.includes(breaks), `${flagsOf(play)} broke only: ${broken}`);
      else assert.deepEqual(verdict.violations, [], describeVerdict(verdict));
    });
  }
  return tally;
}
