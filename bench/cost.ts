// The counts and the sums of docs/cost.md, which gives the source of each price and each assumption.
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import { type ShopifySandbox, startShopify } from '../sandbox/index.js';
import type { Case, Figure } from './case.js';
import { type Deployment, runScheduled, withDeployment } from './deployment.js';
import { combine, startMeter, type Usage } from './usage.js';

const [HOURS, DAYS] = [720, 30];
const CHANGES_PER_ORDER = 3;
const AUDIT_DAYS = 2;
const SIZES = { small: 1, middling: 40, 'very large': 1400 };
const BUSY_CHANGES = SIZES['very large'] * CHANGES_PER_ORDER;
const LIVE_CHANGES = { lone: 3, steady: 25 };
const [MIB, GIB, TIB] = [2 ** 20, 2 ** 30, 2 ** 40];

type Counts = Record<'quiet' | 'onePage' | 'busy' | 'smallAudit' | 'busyAudit' | 'lone' | 'steady' | 'liveHour', Usage>;

const openShop = (): Promise<ShopifySandbox> => startShopify({ plan: 'plus' });

async function countHourly(): Promise<Omit<Counts, 'lone' | 'steady' | 'liveHour'>> {
  const shop = await openShop();
  const { result } = await withDeployment([shop], { SYNC_AUDIT: '2d', SYNC_OVERLAP: '0s' }, async (deployment) => {
    const { client, configs } = deployment;
    await runScheduled(client, configs[0]);
    const used = await startMeter(deployment);
    const run = async (kind: 'sync' | 'audit', changes = 0): Promise<Usage> => {
      for (let change = 0; change < changes; change++) shop.orders.create();
      await runScheduled(client, configs[0], kind);
      return used();
    };
    return {
      quiet: await run('sync'),
      onePage: await run('sync', SIZES.middling * CHANGES_PER_ORDER),
      smallAudit: await run('audit'),
      busy: await run('sync', BUSY_CHANGES),
      busyAudit: await run('audit'),
    };
  });
  return result;
}

async function trade(shop: ShopifySandbox, { bigquery }: Deployment, changes: number, everyMs: number): Promise<void> {
  for (let change = 0; change < changes; change++) {
    shop.orders.create();
    await sleep(everyMs);
  }
  while ((await bigquery.rows()).length < shop.orders.ids().length) await sleep(200);
}

async function countLive(): Promise<Pick<Counts, 'lone' | 'steady' | 'liveHour'>> {
  const [shop, port] = [await openShop(), String(await getPort())];
  const settings = { SHOPIFY_WEBHOOK_URL: `http://127.0.0.1:${port}/webhooks`, SHOPIFY_WEBHOOK_ADDRESS: port };
  const { result } = await withDeployment([shop], settings, async (deployment) => {
    const { client, configs } = deployment;
    await runScheduled(client, configs[0]);
    await trade(shop, deployment, 1, 0);
    const used = await startMeter(deployment);
    await trade(shop, deployment, LIVE_CHANGES.lone, 4000);
    const lone = combine([1 / LIVE_CHANGES.lone, await used()]);
    await trade(shop, deployment, LIVE_CHANGES.steady, 3_600_000 / BUSY_CHANGES);
    const steady = combine([1 / LIVE_CHANGES.steady, await used()]);
    await runScheduled(client, configs[0]);
    return { lone, steady, liveHour: await used() };
  });
  return result;
}

/** The usage at `size`, on the line through two that were measured. */
function along(size: number, [fromSize, from]: [number, Usage], [toSize, to]: [number, Usage]): Usage {
  const share = (size - fromSize) / (toSize - fromSize);
  return combine([1 - share, from], [share, to]);
}

function monthsOf(ordersAnHour: number, counts: Counts): Record<string, Usage> {
  const changes = ordersAnHour * CHANGES_PER_ORDER;
  const pageSize = SIZES.middling * CHANGES_PER_ORDER;
  const run =
    changes > pageSize
      ? counts.busy
      : { ...along(changes, [0, counts.quiet], [pageSize, counts.onePage]), actions: counts.onePage.actions };
  const audited = Math.max(pageSize, ordersAnHour * 24 * AUDIT_DAYS);
  const audit = along(audited, [pageSize, counts.smallAudit], [pageSize + BUSY_CHANGES, counts.busyAudit]);
  const hourly = combine([HOURS, run]);
  // The hourly run reads the same pages, and one more step looks after live delivery. Live sends the rows instead.
  const reading = { ...run, rows: 0, rowBytes: 0, actions: Math.max(run.actions, counts.liveHour.actions) };
  return {
    hourly,
    live: combine([HOURS, reading], [HOURS * changes, changes > pageSize ? counts.steady : counts.lone]),
    'hourly with the audit': combine([1, hourly], [DAYS, audit]),
  };
}

/** Without free allowances. The table holds a year, and each query reads a month of it, or 10 MB if that is more. */
function googleDollars({ rowBytes, queries }: Usage): number {
  const streaming = (0.01 * rowBytes) / (200 * MIB);
  const storage = (0.02 * 12 * rowBytes) / GIB;
  return streaming + storage + (6.25 * queries * Math.max(10 * MIB, rowBytes)) / TIB;
}

/** At the price of the first tier, without the plan's fee and allowances. Histories are kept for 30 days. */
function temporalDollars({ actions, historyBytes }: Usage): number {
  return (50 * actions) / 1e6 + (0.00105 * HOURS * historyBytes) / 1e9;
}

const TITLES: Record<keyof Counts, string> = {
  quiet: 'a run with no change',
  onePage: 'a run with 120 changes',
  busy: `a run with ${BUSY_CHANGES} changes`,
  smallAudit: 'an audit of 120 orders',
  busyAudit: `an audit of ${120 + BUSY_CHANGES} orders`,
  lone: 'live, a change on its own',
  steady: `live, a change among ${BUSY_CHANGES} an hour`,
  liveHour: 'a run after live delivery',
};

function figuresOf(title: string, { actions, historyBytes, rows, rowBytes, queries }: Usage): Figure[] {
  const values = { actions, 'KB of history': historyBytes / 1000, rows, 'KB of rows': rowBytes / 1000, queries };
  return Object.entries(values).map(([name, value]) => ({ name: `${title}: ${name}`, value }));
}

export const cost: Case = {
  title: 'What is billed, and a month of it',
  async measure() {
    const counts: Counts = { ...(await countHourly()), ...(await countLive()) };
    const bills = Object.entries(SIZES).flatMap(([size, ordersAnHour]) =>
      Object.entries(monthsOf(ordersAnHour, counts)).flatMap(([mode, usage]) => [
        { name: `a ${size} shop's month, ${mode}: $ to Google`, value: googleDollars(usage) },
        { name: `a ${size} shop's month, ${mode}: $ to Temporal Cloud`, value: temporalDollars(usage) },
        { name: `a ${size} shop's month, ${mode}: actions`, value: usage.actions },
      ]),
    );
    return [
      ...Object.entries(TITLES).flatMap(([key, title]) => figuresOf(title, counts[key as keyof Counts])),
      ...bills,
    ];
  },
};
