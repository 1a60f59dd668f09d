import { addWarnings } from '../core/paging/scan.js';
import { joinRecent } from '../core/sync/fingerprints.js';
import type { SyncRun } from '../core/sync/run.js';
import { step } from './steps/step.js';

/** Where live delivery is on: learns which rows it has delivered, and puts back the subscriptions that Shopify dropped. */
export async function meetLive(run: SyncRun): Promise<void> {
  if (!run.live) return;
  const { recent, warnings } = await step(run.job, 'look after live delivery').tendLive(run.job);
  run.recent = joinRecent(run.recent, recent);
  addWarnings(run.reading, warnings);
}
