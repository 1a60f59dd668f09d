export interface Term {
  field: 'financial_status' | 'fulfillment_status' | 'status' | 'test' | 'tag';
  value: string;
  negated?: boolean;
}

/** An order matches if it meets some term of each group. */
export type Filter = Term[][];

function textOf({ field, value, negated }: Term): string {
  return `${negated ? '-' : ''}${field}:${field === 'tag' ? `"${value}"` : value}`;
}

/** In Shopify's search syntax. */
export function describeFilter(filter: Filter): string {
  const groups = filter.map((group) => group.map(textOf));
  return groups.map((terms) => (terms.length > 1 ? `(${terms.join(' OR ')})` : terms.join())).join(' AND ');
}

/** Whether every order that `narrow` lets in is sure to pass `wide`. No filter lets all in. */
export function isWithin(narrow: Filter = [], wide: Filter = []): boolean {
  const holds = (group: Term[], term: Term): boolean => group.map(textOf).includes(textOf(term));
  return wide.every((group) => narrow.some((other) => other.every((term) => holds(group, term))));
}
