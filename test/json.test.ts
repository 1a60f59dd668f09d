import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseExactly, stringifyExactly } from '../src/core/json.js';

describe('Exact JSON', () => {
  it('comes back as it was read, also where an object looks like an exact number', () => {
    for (const id of ['5', '9007199254740993', '1.10', '-0', '1e400']) {
      const text = `{"id":${id},"properties":[{"isLosslessNumber":true,"value":"1"},"${id}"]}`;
      assert.equal(stringifyExactly(parseExactly(text)), text);
    }
  });

  it('keeps a long id a number, and text that looks like one as text', () => {
    const piece = fc.constantFrom('a', '"', '\\', ':', ',', '}', '{', ' ', '9007199254740993123', 'id":');
    const words = fc.array(piece, { maxLength: 8 }).map((pieces) => JSON.stringify(pieces.join('')));
    const id = fc.bigInt(1n, 2n ** 64n).map(String);
    fc.assert(
      fc.property(words, fc.oneof(words, id), id, (key, value, last) => {
        const text = `{"note":${value},"list":[{${key}:${value}}],"id":${last}}`;
        assert.equal(stringifyExactly(parseExactly(text)), text);
      }),
      { numRuns: 3000 },
    );
  });
});
