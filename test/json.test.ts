import assert from 'node:assert/strict';
import { parseExactly, stringifyExactly } from '../src/core/json.js';

describe('Exact JSON', () => {
  it('comes back as it was read, also where an object looks like an exact number', () => {
    for (const id of ['5', '9007199254740993', '1.10', '-0', '1e400']) {
      const text = `{"id":${id},"properties":[{"isLosslessNumber":true,"value":"1"},"${id}"]}`;
      assert.equal(stringifyExactly(parseExactly(text)), text);
    }
  });
});
