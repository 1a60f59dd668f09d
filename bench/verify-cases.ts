// A sync fills the table, and a fresh worker then verifies it, so that the peak memory is that of verify alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { loadConfig } from '../src/config/index.js';
import { withClient } from '../src/temporal/connect.js';
import { startLocalServer } from '../src/temporal/local-server.js';
import { runOptionsOf } from '../src/temporal/run-options.js';
import type { Case, Figure } from './case.js';
import { CLI, PRINT_PEAK_MEMORY } from './product.js';
import { withSandbox } from './sandbox.js';

async function runAlone(env: Record<string, string>, workflow: string) {
  const config = loadConfig(env);
  const worker = spawn(process.execPath, ['--import', PRINT_PEAK_MEMORY, CLI, 'worker'], {
    env: { ...env, SYNC_LOG_LEVEL: 'warn' },
    cwd: tmpdir(),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const printed = text(worker.stdout);
  const options = { workflowId: workflow, args: [{}], ...runOptionsOf(config) };
  const report = await withClient(config, (client) => client.workflow.execute(workflow, options)).finally(() =>
    worker.kill(),
  );
  return { report, megabytes: Number(await printed) / 1e6 };
}

async function measureVerify(orders: number, maxQueries: number): Promise<Figure[]> {
  const server = await startLocalServer({});
  try {
    return await withSandbox({ plan: 'unlimited', orders, spread: 'even', keepRows: true }, async (first, read) => {
      const env = { ...first.env, TEMPORAL_ADDRESS: server.address, SYNC_START: '366d' };
      const sync = await runAlone(env, 'syncWorkflow');
      const before = await read();
      const { report, megabytes } = await runAlone(env, 'verifyWorkflow');
      const after = await read();
      assert.deepEqual([report.compared, report.differences], [orders, 0]);
      const size = `${orders.toLocaleString('en')} orders`;
      return [
        { name: `${size}: billed queries`, value: after.queries - before.queries, atMost: maxQueries },
        { name: `${size}: Shopify calls`, value: after.calls - before.calls },
        { name: `${size}: worker's peak memory, MB`, value: megabytes, atMost: 450 },
        { name: `${size}: the same for the sync, MB`, value: sync.megabytes },
      ];
    });
  } finally {
    await server.stop();
  }
}

export const VERIFY_CASES: Record<string, Case> = {
  verify: {
    title: 'A plain verify of 10,000 and of 100,000 orders, with no limit and no delay',
    measure: async () => [...(await measureVerify(10_000, 4)), ...(await measureVerify(100_000, 6))],
  },
};
