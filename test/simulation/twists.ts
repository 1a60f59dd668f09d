// Parts of a history about one thing each. They follow its plain rounds, in the order given here.
import type { Generator } from './generate.js';
import type { Action, Change, Moment, Round, RunPlan } from './history.js';
import { HOUR, SECOND } from './run.js';

const calm = (kind: RunPlan['kind'], ...before: Action[]): Round => ({ before, run: { kind, events: [] } });

/** Changes that Shopify shows at once. */
function prompt(dice: Generator, ...kinds: Change['kind'][]): Action {
  return { do: 'change', changes: kinds.map((kind) => ({ kind, seed: dice.seed(), lagMs: 0, pauseMs: dice.pause() })) };
}

/** A sync, which meets faults now and then. */
function sync(dice: Generator, ...before: Action[]): Round {
  return dice.chance(25) ? { before, run: dice.run('sync') } : calm('sync', ...before);
}

export const TWISTS = {
  /** BigQuery refuses some orders in run after run, while others keep changing. */
  rejections: (dice) => [
    sync(
      dice,
      prompt(dice, 'cluster', 'create'),
      ...dice.list(1, 2, (): Action => ({ do: 'reject', seed: dice.seed() })),
    ),
    sync(dice, prompt(dice, 'create', 'cluster', 'create')),
    ...dice.list(0, 1, () => sync(dice, dice.changes(0, 2))),
    ...(dice.chance(70) ? [calm('sync', { do: dice.pick(['accept', 'skip the rejected']) })] : []),
  ],

  /** Shopify lists an order in every window, and perhaps dates it a year ahead. Or it dates one so, and lists it in none. */
  'out-of-window': (dice) => {
    const seed = dice.seed();
    const changes = dice.changes(1, 2);
    const ahead = dice.chance(60);
    return [
      sync(dice, changes, { do: 'misplace', seed, ahead, unlisted: ahead && seed % 4 === 0 }),
      sync(dice, dice.changes(0, 2)),
      calm('sync'),
      sync(dice, { do: 'edit the misplaced', seed, lagMs: dice.lag() }),
    ];
  },

  /** Shopify's clock is an hour fast for a run, and is then corrected. */
  clock: (dice) => [
    sync(dice, { do: 'clock runs fast', byMs: HOUR }, prompt(dice, 'create'), dice.changes(0, 2)),
    sync(dice, { do: 'clock is corrected' }, prompt(dice, 'create'), dice.changes(0, 2)),
    ...dice.list(0, 1, () => sync(dice, dice.changes(1, 2))),
  ],

  /** History is loaded by bulk export while orders change and a sync runs, each in the middle of the other. */
  bulk: (dice) => {
    const faults = [
      'broken export',
      'order left out of an export',
      'cut-off download',
      'lost answer to an upload',
    ] as const;
    const fault = (): Action => ({ do: 'fault', fault: dice.pick(faults), seed: dice.seed() });
    const around = (kind: RunPlan['kind'], other: RunPlan['kind'], steps: Moment['step'][]): Round => {
      const moment = { when: dice.pick(['before', 'after'] as const), step: dice.pick(steps), nth: 1 };
      const beside: Action = { do: 'run', run: { kind: other, events: [] }, hold: dice.chance(70) };
      const events = [dice.changes(1, 3), beside].map((action) => ({ ...moment, ...action }));
      return { before: [dice.changes(1, 3), ...dice.list(0, 2, fault).slice(0, 1)], run: { kind, events } };
    };
    return [
      around('bulk', 'sync', ['startExport', 'watchExport', 'loadSlice']),
      ...dice.list(0, 1, () => around('sync', 'bulk', ['fetchPage', 'insertChunk', 'commit'])),
    ];
  },

  /** Changes and deletions are announced, between syncs and during them. */
  live: (dice) => {
    const webhooks = (): Action => ({ do: 'webhooks', seed: dice.seed() });
    const news = (): Action[] => [
      dice.changes(1, 2),
      prompt(dice, dice.pick(['delete', 'edit', 'flicker'])),
      webhooks(),
    ];
    const moment = dice.moment('sync');
    const { events } = dice.chance(40) ? dice.run('sync') : { events: [] };
    return [
      sync(dice, ...news(), ...news()),
      { before: [], run: { kind: 'sync', events: [...events, ...news().map((action) => ({ ...moment, ...action }))] } },
      ...dice.list(0, 1, () => sync(dice, ...news())),
    ];
  },

  /** The table falls behind in a way that no sync need notice, and verify is asked, perhaps of a Shopify that lies. */
  audit: (dice) => {
    const drift = (): Action[] =>
      dice.pick<Action[]>([
        [prompt(dice, 'delete')],
        [prompt(dice, 'unstamped')],
        [prompt(dice, dice.pick(['create', 'edit'])), { do: 'stall' }],
        [dice.changes(1, 2)],
      ]);
    const audit = (kind: RunPlan['kind'], before: Action[]): Round => {
      const fault = dice.pick(['Shopify shows nothing', 'Shopify lists too little'] as const);
      const lie = dice.chance(30) ? [{ do: 'fault', fault, seed: dice.seed() } as const] : [];
      const events = dice.chance(30) ? [{ when: 'after', step: 'check', nth: 1, ...dice.changes(1, 2) } as const] : [];
      return {
        before: [...before, ...lie],
        run: { kind, events },
      };
    };
    // The backfill brings the orders from before the sync's start, which would make every verify red.
    const level = [calm('sync'), calm('backfill')];
    return [...level, audit('verify', drift()), audit('repair', dice.chance(50) ? drift() : []), calm('verify')];
  },

  /** An order is edited and then deleted: while it is skipped, or between some run's read and its insert. */
  deletions: (dice) => {
    // Changes with the same seed are of the same order.
    const seed = dice.seed();
    const change = (kind: Change['kind']): Action => ({
      do: 'change',
      changes: [{ kind, seed, lagMs: 0, pauseMs: 2 * SECOND }],
    });
    const first = calm('sync');
    if (dice.chance(40))
      return [first, sync(dice, { do: 'skip', seed }, change('delete')), sync(dice, { do: 'unskip' })];
    const kind = dice.pick(['backfill', 'repair', 'sync'] as const);
    const stop: Action[] = kind === 'sync' && dice.chance(50) ? [{ do: dice.pick(['cancel', 'terminate']) }] : [];
    const beside: Action = { do: 'run', run: { kind: 'sync', events: [] }, hold: true };
    const moment = { when: 'before', step: 'insertChunk', nth: 1 } as const;
    const events = [change('delete'), ...stop, beside].map((action) => ({ ...moment, ...action }));
    return [first, { before: [change('edit')], run: { kind, events } }];
  },
} satisfies Record<string, (dice: Generator) => Round[]>;

export type Twist = keyof typeof TWISTS;
