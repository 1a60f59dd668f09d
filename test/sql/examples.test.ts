import assert from 'node:assert/strict';
import { at, BIG_ID, deletedOrder, order, pick, queryOrders, tenColumnOrder } from './fixtures.js';
import { readSql } from './harness.js';

/** Makes the edit that an example's comment asks for. */
function edit(sql: string, from: string, to: string): string {
  assert.ok(sql.includes(from), `The example no longer has ${from}.`);
  return sql.replace(from, to);
}

describe('example_order_history', () => {
  it('lists every version of one order, from before the upgrade to its deletion', async () => {
    const stored = [
      deletedOrder(BIG_ID),
      order(BIG_ID),
      order(BIG_ID - 1n),
      order(BIG_ID, { financial_status: 'authorized', updated_at: at('09:30:00') }),
      tenColumnOrder(BIG_ID, { financial_status: 'pending' }),
    ];
    const sql = edit(readSql('example_order_history.sql'), '1234567890', String(BIG_ID));
    assert.deepEqual(pick(await queryOrders(stored, sql), 'financial_status', 'deleted_at'), [
      ['pending', null],
      ['authorized', null],
      ['paid', null],
      [null, at('12:00:00')],
    ]);
  });
});
