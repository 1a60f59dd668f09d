import assert from 'node:assert/strict';
import fc from 'fast-check';
import { LosslessNumber, parse, stringify } from 'lossless-json';
import { DateTime, FixedOffsetZone } from 'luxon';
import { batchRows } from '../src/bigquery/batches.js';
import { OBJECTS } from '../src/objects/index.js';
import { mapPage } from '../src/objects/model/rows.js';
import { maskEmails } from '../src/core/redact.js';
import { divide, newSlice } from '../src/core/paging/slices.js';

const holds = <Values>(property: fc.IProperty<Values>) => fc.assert(property, { seed: 20_261_225, numRuns: 500 });

const id = fc.bigInt({ min: 1n, max: 2n ** 63n - 1n }).map(String);
const money = fc.stringMatching(/^-?(?:0|[1-9]\d{0,28})(?:\.\d{1,9})?$/);
const jsonNumber = fc.stringMatching(/^-?(?:0|[1-9]\d{0,20})(?:\.0{0,8}\d{1,20})?(?:[eE][+-]?\d{1,2})?$/);
const codeUnit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
const text = fc.string({ unit: fc.oneof(codeUnit, fc.constantFrom('\\', 'u', 'd800', '\ud800', '\udc00', '"', '🎁')) });
const second = fc.integer({ min: 1_100_000_000, max: 2_100_000_000 }).map((seconds) => seconds * 1000);

function rowOf(fields: object) {
  const time = '2026-01-01T00:00:00Z';
  const order = { id: 1, created_at: time, updated_at: time, total_price: '0', line_items: [], ...fields };
  const source = {
    definition: OBJECTS.orders,
    shop: 'acme.myshopify.com',
    fetchedAt: time,
    api: 'rest' as const,
    skipped: [],
  };
  return mapPage(stringify({ orders: [order] })!, source)[0]!.row;
}

describe('For any input', () => {
  it('mapping keeps every digit of an id', () => {
    holds(fc.property(id, (digits) => rowOf({ id: new LosslessNumber(digits) }).order_id === digits));
  });

  it('mapping keeps every digit of money, as a string or as a number', () => {
    holds(
      fc.property(money, (amount) => {
        const row = rowOf({ total_price: amount, subtotal_price: new LosslessNumber(amount) });
        assert.deepEqual([row.total, row.subtotal], [amount, amount]);
      }),
    );
  });

  it('mapping keeps any number in a line item as it was written', () => {
    holds(
      fc.property(
        jsonNumber,
        (digits) => rowOf({ line_items: [new LosslessNumber(digits)] }).line_items === `[${digits}]`,
      ),
    );
  });

  it('mapping changes nothing in text but a lone surrogate', () => {
    holds(
      fc.property(text, (typed) => {
        const row = rowOf({ name: typed, line_items: [{ title: typed }] });
        assert.equal(row.order_name, typed.toWellFormed());
        assert.deepEqual(parse(String(row.line_items)), [{ title: typed.toWellFormed() }]);
      }),
    );
  });

  it('mapping keeps the instant of a time with any offset', () => {
    holds(
      fc.property(second, fc.integer({ min: -48, max: 56 }), (ms, quarters) => {
        const local = DateTime.fromMillis(ms, { zone: FixedOffsetZone.instance(15 * quarters) });
        const { created_at } = rowOf({ created_at: local.toISO({ suppressMilliseconds: true }) });
        assert.equal(created_at, new Date(ms).toISOString().replace('.000', ''));
      }),
    );
  });

  it('masking removes an email from JSON and leaves valid JSON', () => {
    holds(
      fc.property(text, fc.emailAddress(), text, (before, email, after) => {
        const masked = JSON.parse(maskEmails(JSON.stringify(`${before} ${email} ${after}`)));
        assert.ok(!masked.includes(email), masked);
      }),
    );
  });

  it('chunking sends every row once, in order, within the limits in bytes and rows', () => {
    const rows = fc.array(fc.record({ insertId: id, json: fc.record({ note: text }) }, { noNullPrototype: true }), {
      maxLength: 40,
    });
    const limits = fc.record({ bytes: fc.integer({ min: 50, max: 600 }), rows: fc.integer({ min: 1, max: 8 }) });
    holds(
      fc.property(rows, limits, (all, limit) => {
        const chunks = batchRows(all, limit);
        assert.equal(
          JSON.stringify(chunks.flatMap(({ body }) => JSON.parse(body.toString()).rows)),
          JSON.stringify(all),
        );
        for (const { body, rows: inside } of chunks) {
          assert.ok(inside.length > 0 && inside.length <= limit.rows);
          assert.ok(body.length <= limit.bytes || inside.length === 1);
        }
      }),
    );
  });

  it('slicing covers a window with no gap and no overlap, whatever Shopify counts', async () => {
    const seconds = fc.oneof(fc.nat(10), fc.nat(300_000_000));
    const counts = fc.array(fc.option(fc.nat(3000), { nil: undefined }), { maxLength: 60, size: 'max' });
    await fc.assert(
      fc.asyncProperty(second, seconds, fc.nat(30_000), counts, async (fromMs, length, total, answers) => {
        const left = [...answers];
        const slices = await divide(newSlice(fromMs, fromMs + length * 1000, total), 1500, async () => left.shift());
        let nextMs = fromMs;
        for (const { from, to } of slices) {
          assert.equal(Date.parse(from), nextMs);
          assert.ok(Date.parse(to) >= nextMs && Date.parse(to) % 1000 === 0);
          nextMs = Date.parse(to) + 1000;
        }
        assert.equal(nextMs, fromMs + (length + 1) * 1000);
      }),
      { seed: 1 },
    );
  });
});
