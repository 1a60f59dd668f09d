import assert from 'node:assert/strict';
import { failureOf, startRig } from './support/rig.js';

describe('shopify-bq skip', () => {
  for (const api of ['rest', 'graphql']) {
    it(`lists a skipped order in every report, and --undo fetches it by id through ${api}`, async () => {
      const rig = await startRig({ settings: { SHOPIFY_API: api } });
      const [bad, ...others] = rig.seed(3);
      rig.bigquery.options.rejectRow = (row) =>
        row.order_id === bad ? { reason: 'invalid', message: 'No' } : undefined;
      await failureOf(rig.sync());
      assert.equal((await rig.cli('skip', bad!, '--reason', 'ticket 12')).code, 0);

      const reports = [
        await rig.sync(),
        await rig.verify({ repair: true }),
        (await rig.cli('status', '--json')).json.streams[0],
      ];
      for (const { skipped } of reports) assert.deepEqual([skipped[0].id, skipped[0].reason], [bad, 'ticket 12']);
      assert.deepEqual(await rig.storedIds(), others);

      assert.equal((await rig.cli('skip', bad!, '--undo')).code, 1, 'the order is still refused');
      rig.bigquery.options.rejectRow = undefined;
      assert.deepEqual((await rig.sync()).skipped, []);
      assert.deepEqual(await rig.storedIds(), [bad, ...others]);
      assert.equal((await rig.sync()).inserted, 0);
    });
  }

  it('gets past an order that cannot be mapped, and refuses to undo what is not skipped', async () => {
    const rig = await startRig();
    const bad = rig.orders.create({ line_items: null });
    const good = rig.orders.create();
    await rig.cli('skip', `https://admin.shopify.com/store/acme/orders/${bad}`, '--reason', 'broken');
    assert.match((await rig.cli('sync')).stdout, new RegExp(`Skipped: ${bad}.*broken`));
    assert.deepEqual(await rig.storedIds(), [good]);

    const { code, stderr } = await rig.cli('skip', good, '--undo');
    assert.equal(code, 2);
    assert.match(stderr, /is not skipped/);
  });
});
