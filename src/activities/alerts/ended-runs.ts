// A run that is terminated or times out runs no more code, so it can neither free the cursor nor send its own alert.
import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import type { AlertEvent } from '../../core/alerts/pacing.js';
import type { CursorState } from '../../core/cursor/state.js';
import type { RunRecord } from '../../core/history/runs.js';
import { SECOND_MS } from '../../core/instants.js';
import { render } from '../../core/message.js';
import { cutShortRuns, endedRuns, SYNC_REMOVED } from '../../temporal/ended-runs.js';
import type { Context } from '../runtime/context.js';
import { alert } from './send.js';

const ATTEMPTS = 3;

/** Never throws, since a report must not change a run's outcome. */
async function report(context: Context, event: AlertEvent, runs: RunRecord[], attempt = 1): Promise<void> {
  if (runs.length === 0) return;
  const message = runs.map(({ startedAt, failure }) => `${render(failure ?? '')} It had started at ${startedAt}.`);
  try {
    await alert(context, { event, code: 'Terminated', message: message.join('\n'), run: runs.at(-1) });
  } catch (error) {
    if (attempt === ATTEMPTS)
      Runtime.instance().logger.warn('Cannot alert on a run that was terminated or timed out', { error });
    else await sleep(SECOND_MS).then(() => report(context, event, runs, attempt + 1));
  }
}

/** Tells the cursor of the runs that ended without saying so, alerts on them, and gives the cursor as it then stands. */
export async function closeEndedRuns(
  context: Context,
  { mayRestoreCursor }: { mayRestoreCursor: boolean },
): Promise<CursorState> {
  const { config, temporal, cursor, id } = context;
  const state = await cursor.read();
  const { runs: known, reportedAudit } = state;
  // The scheduled runs that never reached the cursor matter only to an alert.
  const [begun, scheduled, audits] = await Promise.all([
    endedRuns(temporal, known),
    config.alertWebhook ? cutShortRuns(temporal, id('sync'), known.at(-1)?.startedAt) : [],
    config.alertWebhook && config.auditMs !== undefined ? cutShortRuns(temporal, id('audit'), reportedAudit) : [],
  ]);
  const unseen = scheduled.filter(({ workflowId }) => !known.some((run) => run.workflowId === workflowId));
  const runs = [...begun, ...unseen];
  // An update would restore a cursor that is being removed. A sync must, or a removal that was cut off would block it.
  const isBeingRemoved = runs.some(({ failure }) => render(failure ?? '').includes(SYNC_REMOVED));
  if (runs.length + audits.length === 0 || (isBeingRemoved && !mayRestoreCursor)) return state;
  const news = await cursor.update('end', { runs, audits });
  await Promise.all([report(context, 'failed', news.runs), report(context, 'audit-failed', news.audits)]);
  return cursor.read();
}
