import type { Collection } from './collection.js';
import type { Fields } from './record.js';
import type { Filter } from './visible-records.js';

type Test = (order: Fields, value: string) => boolean;

const fulfillment: Partial<Record<string, string | null>> = {
  shipped: 'fulfilled',
  partial: 'partial',
  unshipped: null,
};

const tests: Partial<Record<string, Test>> = {
  financial_status: ({ financial_status: status }, value) =>
    value === 'unpaid' ? status === 'authorized' || status === 'partially_paid' : status === value,
  fulfillment_status: (order, value) => order.fulfillment_status === fulfillment[value],
  status: ({ closed_at: closed, cancelled_at: cancelled }, value) =>
    Boolean({ open: !closed && !cancelled, closed, cancelled, not_closed: !closed }[value]),
  email: ({ email }, value) => String(email).toLowerCase() === value.toLowerCase(),
  customer_id: ({ customer }, value) => String((customer as Fields | null)?.id) === value,
  test: (order, value) => String(order.test) === value,
  tag: ({ tags }, value) =>
    String(tags)
      .toLowerCase()
      .split(/\s*,\s*/)
      .includes(value.toLowerCase()),
};

const term = new RegExp(String.raw`(-?)\b(${Object.keys(tests).join('|')}):(?:"([^"]*)"|(\w+))`, 'g');
const alternatives = new RegExp(String.raw`\(${term.source}(?: OR ${term.source})*\)|${term.source}`, 'g');

function narrow(orders: Collection, filter: Filter, test: (order: Fields) => boolean): void {
  const { accepts } = filter;
  filter.accepts = (version) => (accepts?.(version) ?? true) && test(orders.render(version));
}

/** Narrows `filter` by the terms that test an order's state. Gives the rest of the search. */
export function narrowByTerms(orders: Collection, filter: Filter, query: string): string {
  return query.replace(alternatives, (group) => {
    const terms = [...group.matchAll(term)];
    narrow(orders, filter, (order) =>
      terms.some(([, not, field = '', quoted, bare = '']) => tests[field]?.(order, quoted ?? bare) !== (not === '-')),
    );
    return '';
  });
}

/** The same for REST, except for `status`, which has a default there. */
export function narrowByParameters(orders: Collection, filter: Filter, given: Partial<Record<string, string>>): void {
  for (const field of ['financial_status', 'fulfillment_status']) {
    const value = given[field] ?? 'any';
    if (value !== 'any') narrow(orders, filter, (order) => tests[field]?.(order, value) ?? true);
  }
}
