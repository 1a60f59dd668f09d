import { continueAsNew, ContinueAsNew, log, workflowInfo } from '@temporalio/workflow';
import { SyncError } from '../core/errors.js';
import { iso } from '../core/instants.js';
import { type Job, jobOf } from '../core/job.js';
import { isEmpty } from '../core/time-range.js';
import { listedRange, scopeOf, type VerifyInput } from '../core/verify/plan.js';
import { blindSpots, lapseWarnings, reportOf, type VerifyReport } from '../core/verify/report.js';
import { emptyTally } from '../core/verify/tally.js';
import { alert } from './alerts/send.js';
import { planScan } from './paging/scan.js';
import { check } from './steps/check.js';
import { closingError, explain } from './steps/failure.js';
import { step } from './steps/step.js';
import {
  checkListing,
  compareListed,
  compareStored,
  repairDeletions,
  unfiltered,
  type VerifyRun,
} from './verify/compare.js';
import { compareWithReport } from './verify/daily-sales.js';

/** Compares Shopify with BigQuery from each side in turn, and repairs what differs if asked to. */
export async function verifyWorkflow(input: VerifyInput = {}, continued?: VerifyRun): Promise<VerifyReport> {
  const job = jobOf(input, { background: true });
  try {
    const run = continued ?? (await begin(job, input));
    // If the history is full first, the next execution passes over what is done.
    const isFinished = (await compareStored(run)) && (await compareListed(run));
    if (!isFinished) return await continueAsNew<typeof verifyWorkflow>(input, run);
    await checkListing(run);
    await repairDeletions(run);
    // The audit is there to repair, which a day that differs cannot be.
    if (job.object === 'sales' && !input.scheduled) await compareWithReport(run);

    const report = reportOf(run);
    const { object, compared, differences, repaired } = report;
    log.info('Verify finished', { object, compared, differences, repaired });
    if (input.scheduled && run.repair && repaired < differences)
      throw new SyncError('ShopifyUnavailable', `${report.summary} The others could not be repaired.`);
    return report;
  } catch (error) {
    if (error instanceof ContinueAsNew) throw error;
    const failure = explain(error);
    if (input.scheduled) await alert(job, 'audit-failed', failure);
    throw closingError(error, failure, job);
  }
}

/** Finds out what the table holds, and from that and the request, what the run is to cover. */
async function begin(unchecked: Job, input: VerifyInput): Promise<VerifyRun> {
  const { start, cursor, skipped, periodMs } = await step(unchecked, 'read the cursor').peekCursor();
  const { job, end: now, endPassesAtMs, warnings } = await check(unchecked);
  // A schedule hands each run the result of the last one that succeeded.
  const lastFullAt = (workflowInfo().lastResult as Partial<VerifyReport> | undefined)?.coverage?.lastFullAt ?? null;
  const scope = scopeOf(input, lastFullAt, now);
  const survey = await step(job, 'survey the table').surveyTable({ scope });
  const range = listedRange(input, scope, survey, start, now);
  const inside = survey.idRanges.filter(({ standing }) => standing === 'inside');
  if (!range || (!input.from && isEmpty(range) && inside.length === 0)) {
    const cause = start === null ? 'No sync has run yet' : `The sync began at ${start}`;
    throw new SyncError('Usage', `${cause}, so there is no range to verify. Give --from.`);
  }

  const blind = blindSpots(job);
  const isFull = !scope.from && !scope.to;
  // The audit looks for deletions of any age.
  const idRanges = input.scheduled && blind.length === 0 ? survey.idRanges : inside;
  const deletions = isFull || input.scheduled ? 'all' : 'range';
  return {
    job,
    scope,
    idRanges,
    stored: { total: idRanges.reduce((sum, { size }) => sum + size, 0), done: 0 },
    lastId: inside.at(-1)?.lastId ?? '0',
    scan: await planScan({ job: unfiltered(job), endPassesAtMs }, range),
    warnings: [...warnings, ...blind, ...lapseWarnings(lastFullAt, now, job.object)],
    rules: { cursor, now, dueBefore: iso(Date.parse(now) - 2 * periodMs) },
    skipped,
    repair: input.repair ?? false,
    allowMassDeletion: input.allowMassDeletion === true && !input.scheduled,
    coverage: {
      content: isFull ? 'all' : 'range',
      deletions: blind.length > 0 ? 'none' : deletions,
      lastFullAt: isFull ? now : lastFullAt,
    },
    billed: { queries: 1, bytes: survey.bytesBilled },
    tally: emptyTally(),
    repaired: 0,
    deletedIds: [],
    futureIds: [],
  };
}
