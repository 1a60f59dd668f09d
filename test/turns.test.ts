import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { inTurn } from '../src/activities/runtime/turns.js';

describe('Work that takes turns', () => {
  it('runs in order, and lets a step of several rounds finish in between', async () => {
    const order: string[] = [];
    const lightStep = async () => {
      for (let round = 0; round < 3; round++) await setImmediate();
      order.push('insert');
    };
    await Promise.all([
      inTurn(() => {
        order.push('first page');
        void lightStep();
      }),
      inTurn(() => order.push('second page')),
    ]);
    assert.deepEqual(order, ['first page', 'insert', 'second page']);
  });

  it('gives a failure to its own caller alone', async () => {
    const [failed, next] = [inTurn(() => assert.fail('unmappable')), inTurn(() => 'mapped')];
    await assert.rejects(failed, /unmappable/);
    assert.equal(await next, 'mapped');
  });
});
