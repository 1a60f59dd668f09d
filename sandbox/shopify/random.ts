/** A well-mixed unsigned 32-bit number that depends only on its arguments. */
export function hash(key: number, salt: number): number {
  let value = Math.imul(key ^ 0x9e3779b9, 0x85ebca6b) + Math.imul(salt + 1, 0xc2b2ae35);
  value = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  value = Math.imul(value ^ (value >>> 15), 0x846ca68b);
  return (value ^ (value >>> 16)) >>> 0;
}

export function pick<Items extends readonly [unknown, ...unknown[]]>(items: Items, key: number): Items[number] {
  return items[key % items.length] ?? items[0];
}
