import assert from 'node:assert/strict';
import { DAY_MS, floorToSecond, iso } from '../src/core/instants.js';
import { OBJECTS } from '../src/objects/index.js';
import { createShopify } from '../src/shopify/index.js';
import { startRig } from './support/rig.js';

const object = 'customers';

describe('A search for customers by updated_at', () => {
  for (const customersByWholeDay of [true, false]) {
    it(`gives the same rows if it matches ${customersByWholeDay ? 'whole days' : 'seconds'}`, async () => {
      // The middle of a day in the shop's time zone.
      const noonMs = floorToSecond(Date.now() - (Date.now() % DAY_MS) - 3 * DAY_MS + DAY_MS / 2);
      const rig = await startRig({
        shopify: { customersByWholeDay, timeZone: 'UTC' },
        settings: { SYNC_OBJECTS: object },
      });
      const { customers } = rig.shopify;
      customers.seed(300, (index) => noonMs - 1000 * (index + 1));
      customers.seed(5, (index) => noonMs + 1000 * index);
      customers.seed(60, (index) => noonMs + 1000 * (index + 5));
      customers.seed(7, () => noonMs + DAY_MS);
      const [from, to] = [{ at: iso(noonMs) }, { at: iso(noonMs + 5000) }];

      const backfill = await rig.backfill({ object, from, to });
      assert.deepEqual([backfill.inserted, backfill.warnings], [5, []]);
      const verified = await rig.verify({ object, from, to });
      assert.deepEqual([verified.compared, verified.differences, verified.warnings], [5, 0, []]);
      const sync = await rig.sync({ object, start: from, overlapMs: 0 });
      assert.deepEqual([sync.inserted, sync.warnings], [72, []]);

      // A count that is too high would fail verify, and cut a busy day into seconds that each read the whole day.
      const reader = createShopify(rig.config.shopify).readerOf(OBJECTS.customers);
      const { count } = await reader.count({ field: 'updated_at', from: from.at, to: iso(noonMs + 2 * DAY_MS) }, {});
      assert.equal(count, customersByWholeDay ? 7 : 72);
    });
  }
});
