import type { Client } from '@temporalio/client';
import type { Stream } from '../config/streams.js';
import type { RunRecord } from '../core/history/runs.js';
import { iso } from '../core/instants.js';
import { command, type Message } from '../core/message.js';
import { unrecordedFailure } from '../temporal/ended-runs.js';
import { describeSchedule } from '../temporal/schedules.js';

const NO_SCHEDULE = ['There is no schedule, so nothing runs by itself. Run ', command('schedule'), '.'];
const PAUSED = 'The schedule is paused. Unpause it in the Web UI, or with temporal schedule toggle.';
const ELSEWHERE = [
  'The schedule sends its runs to another task queue. After an upgrade, or if the shop has moved here, run ',
  command('schedule'),
  '. If only the path of its folder differs, set SYNC_GROUP.',
];

/** When the next sync runs, and what is wrong with its schedule. `runs` are those that the cursor knows. */
export async function scheduleStateOf(
  client: Client,
  stream: Stream,
  runs: RunRecord[],
): Promise<{ nextRun: string | null; faults: Message[]; warnings: Message[] }> {
  const schedule = await describeSchedule(client, stream.id('sync'));
  if (!schedule) return { nextRun: null, faults: [NO_SCHEDULE], warnings: [] };
  const { state, info, action } = schedule;
  const [next] = state.paused ? [] : info.nextActionTimes;
  const faults = [action.taskQueue !== stream.taskQueue && ELSEWHERE, await unrecordedFailure(client, schedule, runs)];
  return {
    nextRun: next ? iso(next.getTime()) : null,
    faults: faults.flatMap((fault) => (fault ? [fault] : [])),
    warnings: state.paused ? [PAUSED] : [],
  };
}
