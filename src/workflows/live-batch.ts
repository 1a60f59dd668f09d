import { log } from '@temporalio/workflow';
import { iso } from '../core/instants.js';
import { type Job, targetOf } from '../core/job.js';
import type { Batch, Seen } from '../core/live/batch.js';
import { contentsOf } from '../core/page.js';
import { fingerprintsOf, type Recent } from '../core/sync/fingerprints.js';
import { hiddenWarning, markDeleted } from './deletions/sync.js';
import { closingError, explain } from './steps/failure.js';
import { readIds } from './paging/scan.js';
import { step } from './steps/step.js';

/** Reads the records that some hints name, through the same three steps as the hourly run. */
export async function liveBatchWorkflow(batch: Batch): Promise<Seen & { job: Job }> {
  try {
    const { job, skipped } = await step(batch.job, 'check the table and the app').checkLive(batch.job);
    const isWanted = (id: string): boolean => !skipped.includes(id);
    const { recent, excluded } = await deliver(job, batch.changed.filter(isWanted), batch.delivered);
    const { absent, hidden } = await markDeleted(job, batch.deleted.filter(isWanted));
    if (hidden.length > 0) log.warn(hiddenWarning(job, hidden));
    const closed = [...[...batch.changed, ...batch.deleted].filter((id) => !isWanted(id)), ...absent, ...excluded];
    return { job, recent, closed };
  } catch (error) {
    const explanation = explain(error);
    const message = `${explanation.message}\nLater hints go on, and the hourly run reads these ${batch.job.object} again.`;
    throw closingError(error, { ...explanation, message });
  }
}

/** No row has the bare id as its `insertId`: versions follow each other here well within BigQuery's dedupe window. */
async function deliver(job: Job, ids: string[], delivered: Recent): Promise<{ recent: Recent; excluded: string[] }> {
  const recent: Recent = {};
  const excluded: string[] = [];
  await readIds(job, ids, {
    fetch: (request, summary) => step(job, summary).fetchPage(request),
    async handle(page) {
      for (const warning of page.warnings) log.warn(warning);
      const rules = { skipped: [], delivered: fingerprintsOf(delivered, page.ids), rememberFrom: iso(0) };
      const mapped = await step(job, `${page.ids.length} ${job.object}`).map({ job, ...contentsOf(page), rules });
      for (const chunk of mapped.chunks) await step(job, `${chunk.rows} rows`).insertChunk({ ...targetOf(job), chunk });
      Object.assign(recent, mapped.recent);
      excluded.push(...(mapped.excluded ?? []));
    },
  });
  return { recent, excluded };
}
