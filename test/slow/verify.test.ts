import assert from 'node:assert/strict';
import { historiesOf } from '../support/histories.js';
import { startRig, TEN_COLUMNS } from '../support/rig.js';

const hourAgo = () => ({ at: Date.now() - 3_600_000 });

describe('A long verify', () => {
  it('repairs scattered differences among 10,000 orders in at most 4 queries', async () => {
    const rig = await startRig();
    const ids = rig.seed(10_000);
    await rig.sync();
    const every = (offset: number) => ids.filter((_, index) => index % 200 === offset);
    await rig.bigquery.query(`DELETE FROM shopify.orders_raw WHERE order_id IN (${every(1).join()})`);
    await rig.bigquery.query(`UPDATE shopify.orders_raw SET total = total + 1 WHERE order_id IN (${every(2).join()})`);
    for (const id of every(3)) rig.orders.remove(id);

    const { compared, missing, stale, deleted, repaired } = await rig.verify({ repair: true });
    assert.deepEqual([compared, missing.count, stale.count, deleted.count, repaired], [9950, 50, 50, 50, 150]);
    assert.ok(rig.bigquery.requests.filter(({ path }) => path.endsWith('/queries')).length <= 4);
  });

  it('counts each order once across executions, and when its rows lie on two pages of the result', async () => {
    const rig = await startRig({ ddl: TEN_COLUMNS });
    const ids = rig.seed(300);
    await rig.sync();
    await rig.bigquery.query(`INSERT INTO shopify.orders_raw
      SELECT stored.* REPLACE (total + step AS total) FROM shopify.orders_raw AS stored, (VALUES (1), (2)) AS steps(step)`);
    const late = rig.orders.create({}, hourAgo());
    rig.shopify.options.maxPageSize = 1;

    const handle = await rig.start('verify');
    const { compared, missing, differences } = await handle.result();
    assert.deepEqual([compared, missing.sampleIds, differences], [ids.length + 1, [late], 1]);
    assert.ok((await historiesOf(rig.client, handle.workflowId)).length > 1);
  });
});
