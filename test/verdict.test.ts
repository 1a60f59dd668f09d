import assert from 'node:assert/strict';
import { orders } from '../src/objects/orders.js';
import { judge } from '../src/objects/verify/verdict.js';
import { absentColumns, surelyWithheld } from '../src/shopify/withheld.js';

const TIME = '2026-01-01T00:00:00Z';
const visibility = { scopes: ['read_customers'], columns: Object.keys(orders.columns), omitEmail: false };

function verdictOn(stored: object, shown: object, comparison: object) {
  const row = { order_id: '1', created_at: TIME, updated_at: TIME, total: '1' };
  const record = { id: '1', createdAt: TIME, updatedAt: TIME, row: { ...row, ...shown } };
  const rules = { definition: orders, visibility, withheld: [], cursor: TIME, dueBefore: TIME, now: TIME };
  return judge(record, [{ ...row, ...stored }], { ...rules, ...comparison });
}

describe('A comparison of one record', () => {
  it('keeps a country that REST leaves out, and warns only if more is withheld', () => {
    const withheld = absentColumns([{ id: 1, email: '' }], orders, 'rest', visibility);
    assert.deepEqual([withheld, surelyWithheld(withheld, orders)], [['shipping_country', 'shipping_province'], []]);
    assert.equal(surelyWithheld(['customer_email', ...withheld], orders).length, 3);
    const { finding, repair } = verdictOn({ shipping_country: 'DE' }, { total: '2' }, { withheld });
    assert.deepEqual([finding, repair.shipping_country], ['stale', 'DE']);
  });

  it('keeps extra fields of which a part is withheld', () => {
    const [stored, shown] = [{ extra: '{"phone":"1"}' }, { extra: '{"phone":null}' }];
    assert.equal(verdictOn(stored, shown, {}).finding, 'stale');
    const { finding, repair } = verdictOn(stored, shown, { withheld: ['extra'] });
    assert.deepEqual([finding, repair.extra], ['same', stored.extra]);
  });

  it('neither compares nor copies what SYNC_OMIT_EMAIL leaves out', () => {
    for (const scopes of [visibility.scopes, []]) {
      const omitting = { visibility: { ...visibility, scopes, omitEmail: true } };
      const { finding, repair } = verdictOn({ customer_id: '7', customer_email: 'a@example.com' }, {}, omitting);
      assert.deepEqual([finding, repair.customer_id, repair.customer_email], ['same', undefined, undefined]);
    }
  });
});
