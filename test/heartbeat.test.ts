import assert from 'node:assert/strict';
import { MockActivityEnvironment } from '@temporalio/testing';
import { withHeartbeats } from '../src/activities/runtime/heartbeat.js';
import { sendRequest } from '../src/http/request.js';
import './support/rig.js';
import { listen } from './support/servers.js';

function watch(work: (seen: { beats: number }) => Promise<unknown>, maxSilenceMs: number) {
  const environment = new MockActivityEnvironment();
  const seen = { beats: 0 };
  environment.on('heartbeat', () => seen.beats++);
  return { seen, result: environment.run(() => withHeartbeats(() => work(seen), { intervalMs: 10, maxSilenceMs })) };
}

describe("A step's heartbeat", () => {
  it('ends, and fails the attempt, when the step makes no progress', async () => {
    const { seen, result } = watch(() => new Promise(() => {}), 50);
    await assert.rejects(result, { type: 'StepTimeout', nonRetryable: false, message: /no progress/ });
    assert.equal(seen.beats, 5);
  });

  it('goes on for as long as replies arrive', async () => {
    const { url } = await listen((_, response) => response.end());
    const { result } = watch(async (seen) => {
      while (seen.beats < 100) await sendRequest(new URL(url), {}, { deadlineMs: 30_000, maxBytes: 1 });
      return 'done';
    }, 500);
    assert.equal(await result, 'done');
  });
});
