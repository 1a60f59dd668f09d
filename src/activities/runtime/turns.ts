import { setImmediate } from 'node:timers/promises';

/** About as many rounds of the event loop as a step needs to be taken up and to send its request. */
const ROUNDS_BETWEEN = 10;

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs work that holds the thread, after all earlier such work and a pause for everything else.
 * Pages arrive in waves. If a wave were mapped in one go, Shopify, BigQuery and Temporal would get nothing to do.
 */
export function inTurn<Result>(work: () => Result): Promise<Result> {
  const result = queue.then(async () => {
    for (let round = 0; round < ROUNDS_BETWEEN; round++) await setImmediate();
    return work();
  });
  queue = result.catch(() => undefined);
  return result;
}
