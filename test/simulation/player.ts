import { activityInfo, Context } from '@temporalio/activity';
import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import type { Confirmed } from '../../src/activities/deletions/tombstones.js';
import { runOptionsOf } from '../../src/temporal/run-options.js';
import { Dice } from './dice.js';
import { Director } from './director.js';
import type { Action, History, Moment, Round, RunPlan } from './history.js';
import { Ledger, type Row } from './ledger.js';
import { Model } from './model.js';
import { outcomeOf, stepsFinished } from './outcome.js';
import { PLANTED, type PlantName } from './planted.js';
import { HOUR, type Run } from './run.js';
import type { Performer, Stage } from './stage.js';
import type { Tally } from './tally.js';
import { Webhooks } from './webhooks.js';
import type { World } from './world.js';

/** Each kind of run's workflow, and what it is asked for besides its range. */
const WORKFLOWS = {
  sync: ['sync', {}],
  backfill: ['backfill', { via: 'pages' }],
  bulk: ['backfill', { via: 'bulk' }],
  verify: ['verify', {}],
  repair: ['verify', { repair: true }],
} as const;
/** A run that outlasts this is stuck, and fails as timed out. */
const RUN_TIMEOUT = '5 minutes';

/** By their ids, the steps of a run whose results it must remember. */
interface Steps {
  /** The rows that BigQuery acknowledged to each. */
  inserts: Map<string, Row[]>;
  takeOverFromLive?: string;
}

export interface PlayOptions {
  tally: Tally;
  plant?: PlantName;
  trace?: (line: string) => void;
}

/** Acts one history out, and shows the model all that comes of it. */
export class Player {
  readonly model: Model;
  private readonly ledger: Ledger;
  private readonly director: Director;
  private readonly webhooks: Webhooks;
  /** What BigQuery has acknowledged to the live workflow, since the model was last told. */
  private readonly liveRows: Row[] = [];
  private readonly workflowIds: string[] = [];
  /** The SYNC_START that the operator sets when a first sync asks for one. */
  private start?: { at: string };
  private othersBegan = false;
  /** The runs and steps under way. */
  private readonly pending: Promise<unknown>[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly world: World,
    private readonly history: History,
    private readonly options: PlayOptions,
  ) {
    this.ledger = new Ledger(world.shop, history.api);
    this.model = new Model(history, this.ledger, (id) => this.wasAsked(id));
    const { ledger, model } = this;
    this.director = new Director({
      world,
      history,
      ledger,
      model,
      tally: options.tally,
      trace: (line) => this.trace(line),
    });
    this.webhooks = new Webhooks(world, ledger, (name) => this.director.fired(name));
    if (history.live) stage.performers.set(world.stream.id('live'), this.livePerformer());
  }

  async play() {
    const { history, director, model, world } = this;
    const { merchant } = director;
    for (const { ageMs, seed } of history.existing) merchant.create(new Dice(seed), world.shopify.now() - ageMs);
    for (const round of history.rounds) {
      await this.round(round);
      if (model.violations.some(({ promise, fault }) => promise === 'no loss' && !fault)) return;
    }

    const calm = (kind: RunPlan['kind'], before: Action[] = []) => this.round({ before, run: { kind, events: [] } });
    if (!model.skewMeasured || model.stepUnmeasured) await calm('sync');
    merchant.settle();
    await calm('sync', director.recovery());
    if (history.endsQuietly) await calm('sync');
    const byLimit = model.differencesByLimit(await world.bigquery.rows());
    if (byLimit.size === 0) return;
    this.options.tally.add('checks', 'histories that needed a last repair');
    for (const [id, limit] of byLimit) {
      this.trace(`order ${id} needs a repair: ${limit}`);
      this.options.tally.add('orders left to the last repair', limit);
    }
    await calm('repair');
    for (const id of model.differences(await world.bigquery.rows()))
      model.violate('no loss', `After the last repair, order ${id} still differs.`);
  }

  async close() {
    for (const id of this.workflowIds) this.stage.performers.delete(id);
    await this.stop('terminate', this.world.stream.id('cursor'));
    if (this.history.live) await this.stop('terminate', this.world.stream.id('live'));
    this.stage.performers.delete(this.world.stream.id('live'));
  }

  private trace(line: string) {
    this.options.trace?.(`${new Date(this.world.shopify.now()).toISOString()} ${line}`);
  }

  private wasAsked(id: string) {
    const since = this.world.shopify.requests.slice(this.ledger.deletions.get(id)?.requests);
    return since.some(
      ({ query, graphql, status }) => status === 200 && JSON.stringify([query.ids, graphql]).includes(id),
    );
  }

  private async round({ before, run }: Round) {
    const { director } = this;
    const { bigquery, cursor } = this.world;
    director.beginRound();
    for (const action of before) await this.act(action);
    const firstInsert = bigquery.inserts.length;
    this.pending.push(this.run(run));
    while (this.pending.length > 0) await Promise.all(this.pending.splice(0));
    const sent = bigquery.inserts.slice(firstInsert).flatMap(({ rows }) => rows);
    for (const { insertId, json } of sent) this.trace(`sent ${insertId} of ${json.updated_at} at ${json.synced_at}`);
    const cursorMs = Date.parse(String((await cursor.read()).cursor));
    this.model.afterRound(director.runs, cursorMs, await bigquery.rows(), this.liveRows.splice(0), director.met);
  }

  /** `onWait` is called if the run has to wait for another sync to give up the cursor. */
  private async run(plan: RunPlan, onWait = () => {}) {
    const { stage, world, model, director } = this;
    const { met, skipped } = director;
    const { kind, retryForMs } = plan;
    const name = `${kind}-${this.workflowIds.length + 1}`;
    const [workflow, input] = WORKFLOWS[kind];
    const workflowId = `${world.stream.id(workflow)}-${name}`;
    const askedAtMs = world.shopify.now();
    const run: Run = {
      ...{ name, kind, askedAtMs, startedAtMs: NaN, endedAtMs: NaN, cursorMs: model.cursorMs, committing: false },
      calm: plan.events.length === 0,
      sent: [],
      acknowledged: [],
      everSkipped: new Set(skipped),
      alwaysSkipped: new Set(skipped),
    };
    this.workflowIds.push(workflowId);
    director.runs.push(run);
    // On a busy machine any step may outlast so short a limit.
    if (retryForMs) met.excuses.add('StepTimeout');
    // A first sync must refuse the rows of a backfill or repair that got there before it.
    this.othersBegan ||= kind !== 'sync';
    if (this.othersBegan && !model.skewMeasured && this.history.startAgeMs === null) met.excuses.add('CursorMissing');

    const fromMs = Math.floor(askedAtMs / HOUR - 24) * HOUR;
    const range = kind !== 'sync' && { from: { at: new Date(fromMs).toISOString() }, ...input };
    const steps: Steps = { inserts: new Map() };
    stage.performers.set(workflowId, this.performer(plan, run, steps, { workflowId, onWait }));
    const handle = await stage.client.workflow.start(`${workflow}Workflow`, {
      ...runOptionsOf(world.config),
      workflowId,
      taskQueue: world.taskQueue,
      workflowRunTimeout: RUN_TIMEOUT,
      args: [{ retryForMs, ...(range || { start: this.start }) }],
    });
    run.startedAtMs = world.shopify.now();
    model.noteStart(run);
    Object.assign(run, await outcomeOf(handle, fromMs));
    run.endedAtMs = world.shopify.now();
    if (run.failure?.type === 'CursorMissing') this.start ??= { at: new Date(askedAtMs).toISOString() };
    this.trace(`${name} ended: ${JSON.stringify(run.report ?? run.failure)}`);
    this.options.tally.add('runs', `${kind}: ${run.failure?.type ?? 'succeeded'}`);
    model.afterRun(run, await world.bigquery.rows(), met);
    if (kind === 'sync') await this.noteRemembered(run, steps, handle);
  }

  /** Notes what a sync that has ended must have left to the next. A terminated one leaves nothing. */
  private async noteRemembered(run: Run, { inserts, takeOverFromLive }: Steps, handle: WorkflowHandle) {
    const finished = run.failure && (run.failure.type === 'Terminated' ? new Set() : await stepsFinished(handle));
    const isRemembered = (step: string) => finished?.has(step) ?? true;
    run.acknowledged = [...inserts].flatMap(([step, rows]) => (isRemembered(step) ? rows : []));
    if (takeOverFromLive && isRemembered(takeOverFromLive)) run.tookOverFromLive = 'saved';
  }

  /** The real activities, with the run's events before and after them. */
  private performer(
    { kind, events }: RunPlan,
    run: Run,
    steps: Steps,
    { workflowId, onWait }: { workflowId: string; onWait: () => void },
  ): Performer {
    const { world, model, director } = this;
    const { plant } = this.options;
    const activities = { ...world.activities, ...(plant && PLANTED[plant][kind]?.(world)) };
    const attempts = new Map<string, number>();
    const reach = async ({ when, step, nth }: Moment) => {
      for (const event of events)
        if (event.when === when && event.step === step && event.nth === nth) await this.act(event, workflowId);
    };
    const perform: Performer = async (step, request) => {
      const nth = (attempts.get(step) ?? 0) + 1;
      attempts.set(step, nth);
      run.committing ||= step === 'commit';
      await reach({ when: 'before', step, nth });
      this.trace(`${run.name}: ${step} ${nth}`);
      const { activityId } = activityInfo();
      const rows = step === 'insertChunk' ? world.rowsIn(request) : [];
      run.sent.push(...rows);
      if (step === 'open') director.noteOpening(run);
      if (step === 'joinLive') [steps.takeOverFromLive, run.tookOverFromLive] = [activityId, 'lost'];
      const rowsBefore = kind === 'sync' && step === 'confirmDeletions' && (await world.bigquery.rows());

      const result = await activities[step](request as never);
      if (step === 'begin' && result === null) onWait();
      if (step === 'open') model.noteOpened(run);
      if (step === 'insertChunk') steps.inserts.set(activityId, rows);
      if (rowsBefore) model.audit.noteConfirmed((result as Confirmed).absent, rowsBefore);
      await reach({ when: 'after', step, nth });
      return result;
    };
    return (step, request) => {
      const performed = perform(step, request);
      this.pending.push(performed.catch(() => {}));
      return performed;
    };
  }

  private livePerformer(): Performer {
    const { world, options } = this;
    const activities = { ...world.activities, ...(options.plant && PLANTED[options.plant].live?.(world)) };
    return async (step, request) => {
      this.trace(`live: ${step}`);
      const result = await activities[step](request as never);
      if (step === 'insertChunk') this.liveRows.push(...world.rowsIn(request));
      return result;
    };
  }

  private async act(action: Action, workflowId = '') {
    const { world, model, director } = this;
    this.trace(JSON.stringify(action));
    switch (action.do) {
      case 'cancel':
      case 'terminate':
        director.met.excuses.add(action.do === 'cancel' ? 'Cancelled' : 'Terminated');
        if (await this.stop(action.do, workflowId)) director.fired(action.do);
        return;
      case 'terminate the cursor':
        model.cursorTerminated = true;
        if (await this.stop('terminate', world.stream.id('cursor'))) director.fired(action.do);
        // A sync may have opened it just before it was terminated.
        model.cursorTerminated = true;
        return;
      case 'webhooks':
        return this.announce(new Dice(action.seed), workflowId !== '');
      case 'run':
        return this.runBeside(action.run, action.hold);
      default:
        // Thrown inside a step, this would pass for a fault and be retried.
        return director
          .act(action, workflowId !== '')
          .catch((error: Error) => model.violate('history ends', String(error.stack)));
    }
  }

  private async runBeside(plan: RunPlan, hold: boolean) {
    this.director.fired(`${plan.kind} beside a sync`);
    const endedOrWaiting = new Promise<void>((resolve) => this.pending.push(this.run(plan, resolve).finally(resolve)));
    if (hold) await this.holdStep(endedOrWaiting);
  }

  private async announce(dice: Dice, duringRun: boolean) {
    const { world, model, director } = this;
    const askedAtMs = world.shopify.now();
    if (duringRun) {
      model.noteLiveBeside();
      const ended = this.webhooks.announce(dice).then((sent) => model.repeats.noteLiveRead(sent.map(({ id }) => id)));
      this.pending.push(ended);
      if (dice.chance(60)) await this.holdStep(ended);
      return;
    }
    const announced = await this.webhooks.announce(dice);
    const excused = new Set([...director.skipped, ...director.met.rejected]);
    const due = announced.filter(({ id }) => !excused.has(id));
    model.afterWebhooks(due, askedAtMs, await world.bigquery.rows(), this.liveRows.splice(0));
  }

  /** Keeps the present step alive until something else has ended. */
  private async holdStep(ended: Promise<unknown>) {
    const context = Context.current();
    const heartbeats = setInterval(() => context.heartbeat(), 2000);
    await ended.finally(() => clearInterval(heartbeats));
  }

  /** Gives false if the workflow has ended already. */
  private async stop(how: 'cancel' | 'terminate', workflowId: string) {
    try {
      await this.stage.client.workflow.getHandle(workflowId)[how]();
      return true;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return false;
      throw error;
    }
  }
}
