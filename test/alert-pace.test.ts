import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { loadConfig } from '../src/config/index.js';
import { type AlertLog, nextAlert, noteAlert } from '../src/core/alerts/pacing.js';
import { iso } from '../src/core/instants.js';
import { linkTo } from '../src/temporal/web-ui.js';
import { folderOf } from './support/folder.js';
import { startRig } from './support/rig.js';
import { listen } from './support/servers.js';

/** The hours at which an alert goes out, when a run fails in each. */
function hoursAlerted(
  hours: number,
  failureAt: (hour: number) => { code: string; after?: string; lateMinutes?: number },
) {
  const log: AlertLog = { alerts: [] };
  return Array.from({ length: hours }, (_, hour) => hour).filter((hour) => {
    const { code, after = null, lateMinutes = 0 } = failureAt(hour);
    const next = nextAlert(log, { event: 'failed', code, after }, iso((60 * hour + lateMinutes) * 60_000));
    if (next) noteAlert(log, next);
    return next;
  });
}

describe('Alerts', () => {
  it('repeat a failure at growing intervals up to a day, however long each run takes to fail', () => {
    const expected = [0, 2, 6, 14, 30, 54, 78];
    assert.deepEqual(
      hoursAlerted(100, () => ({ code: 'a' })),
      expected,
    );
    assert.deepEqual(
      hoursAlerted(100, (hour) => ({ code: 'a', lateMinutes: hour % 4 ? 0 : 20 })),
      expected,
    );
  });

  it('report a new or returning failure at once, and still pace two that alternate', () => {
    assert.deepEqual(
      hoursAlerted(5, (hour) => ({ code: hour === 3 ? 'b' : 'a' })),
      [0, 2, 3],
    );
    assert.deepEqual(
      hoursAlerted(5, (hour) => ({ code: 'a', after: hour < 4 ? 'one' : 'two' })),
      [0, 2, 4],
    );
    assert.deepEqual(
      hoursAlerted(12, (hour) => ({ code: hour % 2 ? 'b' : 'a' })),
      [0, 1, 2, 3, 6, 7],
    );
  });

  it('link to Temporal Cloud by default, and have no link where the address is unknown', () => {
    const link = (TEMPORAL_ADDRESS: string) => {
      const settings = {
        SHOPIFY_SHOP: 'a',
        SHOPIFY_ACCESS_TOKEN: 't',
        BIGQUERY_PROJECT: 'p',
        TEMPORAL_NAMESPACE: 'a.b',
      };
      return linkTo(loadConfig({ ...settings, TEMPORAL_ADDRESS }), { workflowId: 'sync:a', runId: 'r' });
    };
    assert.equal(link('a.b.tmprl.cloud:7233'), 'https://cloud.temporal.io/namespaces/a.b/workflows/sync%3Aa/r/history');
    assert.equal(link('temporal:7233'), undefined);
  });

  it('link to their run, suggest commands for their shop, and count only once delivered', async () => {
    const posts: string[] = [];
    let refusals = 3;
    const webhook = await listen(async (request, response) => {
      const body = JSON.parse(await text(request));
      if (refusals-- > 0) response.statusCode = 500;
      else posts.push(body.text);
      response.end();
    });
    const settings = { SYNC_ALERT_WEBHOOK: webhook.url, SYNC_WEB_UI: 'http://temporal.internal:8233/' };
    const rig = await startRig({ worker: false, settings });
    const folder = folderOf({ acme: rig.env });
    await folder.startWorker();
    const sync = async () => (await folder.cli('sync', '--json')).json.shops[0].streams[0].workflowId as string;
    const [id] = rig.seed(1);
    rig.bigquery.options.rejectRow = () => ({ reason: 'invalid', message: 'No' });
    const [, second] = [await sync(), await sync()];
    // The same type of failure, with other counts and other ids.
    rig.orders.create();
    await sync();
    assert.equal(posts.length, 1);
    const { runId } = await rig.client.workflow.getHandle(second).describe();
    const link = `http://temporal.internal:8233/namespaces/default/workflows/${encodeURIComponent(second)}/${runId}/history`;
    assert.equal(posts[0]!.split('\n')[1], link);
    assert.ok(posts[0]!.includes(`shopify-bq skip ${id} --config ${folder.path} --shop acme --reason`), posts[0]);
    rig.bigquery.options.rejectRow = undefined;
    await sync();
    assert.match(posts[1]!, /^Sync recovered/);
  });
});
