// What each term of a filter asks of Shopify, and how an order that comes back is tested against it.
import { describeFilter, type Filter, type Term } from '../../core/filter.js';
import type { JsonObject } from '../../core/json.js';
import type { Api } from '../../core/reader.js';
import type { ObjectDefinition } from '../model/definition.js';

interface FilterField {
  /** The values that it takes, unless it takes any text, and those that REST has a parameter for. */
  values?: string[];
  onRest: string[];
  /** The order's fields that decide. `valuesOf` gets them in this order, and gives the values that the order meets. */
  keys: Record<Api, string[]>;
  valuesOf: (...fields: unknown[]) => string[];
}

const FINANCIAL = ['paid', 'pending', 'authorized', 'partially_paid', 'partially_refunded', 'refunded', 'voided'];
/** What REST's `unpaid` stands for. GraphQL has no such word. */
const UNPAID = ['authorized', 'partially_paid'];
const FULFILLMENT: Record<string, string> = {
  fulfilled: 'shipped',
  partial: 'partial',
  partially_fulfilled: 'partial',
};

const lowerCase = (value: unknown): string => String(value).toLowerCase();

export const FILTER_FIELDS: Record<Term['field'], FilterField> = {
  financial_status: {
    values: [...FINANCIAL, 'unpaid', 'expired'],
    onRest: [...FINANCIAL, 'unpaid'],
    keys: { rest: ['financial_status'], graphql: ['displayFinancialStatus'] },
    valuesOf: (status) => [lowerCase(status), ...(UNPAID.includes(lowerCase(status)) ? ['unpaid'] : [])],
  },
  fulfillment_status: {
    values: ['shipped', 'partial', 'unshipped'],
    onRest: ['shipped', 'partial', 'unshipped'],
    keys: { rest: ['fulfillment_status'], graphql: ['displayFulfillmentStatus'] },
    valuesOf: (status) => [FULFILLMENT[lowerCase(status)] ?? 'unshipped'],
  },
  status: {
    values: ['open', 'closed', 'cancelled', 'not_closed'],
    onRest: ['open', 'closed', 'cancelled'],
    keys: { rest: ['closed_at', 'cancelled_at'], graphql: ['closedAt', 'cancelledAt'] },
    valuesOf: (closed, cancelled) => [
      closed ? 'closed' : 'not_closed',
      ...(cancelled ? ['cancelled'] : closed ? [] : ['open']),
    ],
  },
  test: {
    values: ['true', 'false'],
    onRest: [],
    keys: { rest: ['test'], graphql: ['test'] },
    valuesOf: (test) => [String(test === true)],
  },
  tag: {
    onRest: [],
    keys: { rest: ['tags'], graphql: ['tags'] },
    valuesOf: (tags) => (Array.isArray(tags) ? tags : String(tags).split(',')).map((tag) => lowerCase(tag).trim()),
  },
};

/** An order that lacks a deciding field passes, since a row too many is better than a lost one. */
function meets(order: JsonObject, api: Api, { field, value, negated = false }: Term): boolean {
  const { keys, valuesOf } = FILTER_FIELDS[field];
  const fields = keys[api].map((key) => order[key]);
  return fields.includes(undefined) || valuesOf(...fields).includes(value) !== negated;
}

/** Shopify's search for text is loose. Negated, it could leave out orders that match, so such a group is not sent. */
function searchOf(filter: Filter): string {
  const isRisky = ({ field, value, negated }: Term): boolean =>
    negated === true && (field === 'tag' || value === 'unpaid');
  const spellOut = (term: Term): Term[] =>
    term.field === 'financial_status' && term.value === 'unpaid' ? UNPAID.map((value) => ({ ...term, value })) : [term];
  return describeFilter(filter.filter((group) => !group.some(isRisky)).map((group) => group.flatMap(spellOut)));
}

/** The object whose lists and counts ask only for matching records, and whose mapping tells which do not match. */
export function withFilter(definition: ObjectDefinition, filter: Filter | undefined): ObjectDefinition {
  if (!filter) return definition;
  const terms = filter.flat();
  const forRest = filter
    .flatMap((group) => (group.length === 1 ? group : []))
    .filter(({ field, value, negated }) => !negated && FILTER_FIELDS[field].onRest.includes(value));
  const parameters = Object.fromEntries(forRest.map(({ field, value }) => [field, value]));
  const accepts = (order: JsonObject, api: Api): boolean =>
    typeof order.matchesFilter === 'boolean'
      ? order.matchesFilter
      : filter.every((group) => group.some((term) => meets(order, api, term)));
  return {
    ...definition,
    resource: { ...definition.resource, search: searchOf(filter), parameters },
    filter: {
      ask: (api) => terms.flatMap(({ field }) => FILTER_FIELDS[field].keys[api]),
      accepts,
      decide: (order, api) => ({ ...order, matchesFilter: accepts(order, api) }),
    },
  };
}
