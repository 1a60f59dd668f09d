import { ApplicationFailure, continueAsNew, ContinueAsNew, log, workflowInfo } from '@temporalio/workflow';
import { iso } from '../core/instants.js';
import { type Job, jobOf, targetOf } from '../core/job.js';
import { aimed } from '../core/suggestions.js';
import { emptyTally } from '../core/verify/tally.js';
import { listedRange, scopeOf, type VerifyInput } from '../core/verify/plan.js';
import { blindSpots, lapseWarnings, reportOf, type VerifyReport } from '../core/verify/report.js';
import { isEmpty } from '../core/time-range.js';
import { check } from './steps/check.js';
import { alert, closingError, explain } from './steps/failure.js';
import { beginFormer, compareFormer, type FormerRun } from './former-verify.js';
import { planReading } from './paging/scan.js';
import { step } from './steps/step.js';
import { compareWithReport } from './verify/daily-sales.js';
import {
  checkListing,
  compareListed,
  compareStored,
  markDeleted,
  noRangeError,
  unfiltered,
  type VerifyRun,
} from './verify/compare.js';

export type { VerifyInput, VerifyReport };

/** Compares Shopify with BigQuery from each side in turn, and mends what differs if asked to. */
export async function verifyWorkflow(
  input: VerifyInput = {},
  continued?: VerifyRun | FormerRun,
): Promise<VerifyReport> {
  const job = jobOf(input, true);
  let run = continued;
  try {
    run ??= await begin(job, input);
    const finished = await ('afterId' in run ? compareFormer(run) : compareBothSides(run));
    if (!finished) return await continueAsNew<typeof verifyWorkflow>(input, run);
    // The audit is there to repair, which a day that differs cannot be.
    if (job.object === 'sales' && !input.scheduled && !('afterId' in run)) await compareWithReport(run);

    const report = reportOf(run);
    const { object, compared, differences, repaired } = report;
    log.info('Verify finished', { object, compared, differences, repaired });
    if (input.scheduled && run.repair && repaired < differences)
      throw ApplicationFailure.nonRetryable(`${report.summary} The others could not be mended.`, 'ShopifyUnavailable');
    const { job: checked } = run;
    return { ...report, warnings: report.warnings.map((warning) => aimed(warning, checked)) };
  } catch (error) {
    if (error instanceof ContinueAsNew) throw error;
    const cause = explain(error);
    const explanation = { ...cause, message: aimed(cause.message, run?.job ?? job) };
    if (input.scheduled) await alert(job, 'audit-failed', explanation.message);
    throw closingError(error, explanation);
  }
}

/** Returns false if the history is full first. The next execution passes over what is done. */
async function compareBothSides(run: VerifyRun): Promise<boolean> {
  if (!(await compareStored(run))) return false;
  if (!(await compareListed(run))) return false;
  await checkListing(run);
  await markDeleted(run);
  return true;
}

/** Finds out what the table holds, and from that and the request, what the run is to cover. */
async function begin(unchecked: Job, input: VerifyInput): Promise<VerifyRun | FormerRun> {
  const peeked = await step(unchecked, 'read the cursor').peekCursor({ ...targetOf(unchecked), withPeriod: true });
  const { start, cursor, skipped, periodMs } = peeked;
  if (periodMs === undefined) return beginFormer(unchecked, input, peeked);

  const { job, end: now, warnings } = await check(unchecked);
  // A schedule hands each run the result of the last one that succeeded.
  const lastFullAt = (workflowInfo().lastResult as VerifyReport | undefined)?.coverage?.lastFullAt ?? null;
  const scope = scopeOf(input, lastFullAt, now);
  const survey = await step(job, 'survey the table').surveyTable({ job, scope });
  const range = listedRange(input, scope, survey, start, now);
  const inside = survey.parts.filter(({ standing }) => standing === 'inside');
  if (!range || (!input.from && isEmpty(range) && inside.length === 0)) throw noRangeError(start);

  const blind = blindSpots(job);
  const isFull = !scope.from && !scope.to;
  // The audit looks for deletions of any age.
  const parts = input.scheduled && blind.length === 0 ? survey.parts : inside;
  const deletions = isFull || input.scheduled ? 'all' : 'range';
  return {
    job,
    scope,
    parts,
    stored: { total: parts.reduce((sum, { size }) => sum + size, 0), done: 0 },
    lastId: inside.at(-1)?.lastId ?? '0',
    reading: await planReading(unfiltered(job), range, [
      ...warnings,
      ...blind,
      ...lapseWarnings(lastFullAt, now, job.object),
    ]),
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
    gone: [],
    strays: [],
  };
}
