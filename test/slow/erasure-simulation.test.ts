import assert from 'node:assert/strict';
import { ERASURE_PATHS, type ErasurePlay, simulateErasure } from '../simulation/erasure.js';
import { withStage } from '../simulation/stage.js';

const play = (given: ErasurePlay) =>
  withStage(process.env.TEST_TEMPORAL_ADDRESS!, (stage) => simulateErasure(stage, given));

describe('The simulation, with an erasure', () => {
  for (const [index, beside] of ERASURE_PATHS.entries()) {
    for (const when of ['before', 'in flight'] as const) {
      it(`keeps a person erased beside a write of ${beside} (${when})`, async () => {
        assert.deepEqual(await play({ seed: 2 * index + Number(when === 'before'), beside, when }), []);
      });
    }
  }

  for (const plant of ['insert-ignores-erasures', 'erasure-overtakes-writes'] as const) {
    it(`catches ${plant}`, async () => {
      assert.match((await play({ seed: 0, beside: 'sync', when: 'in flight', plant })).join(), /stays erased/);
    });
  }
});
