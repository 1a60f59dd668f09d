// Shopify's bulk operations, which export a range into a file and cost no points.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { BY_PAGES } from '../core/bulk/exports.js';
import { SyncError } from '../core/errors.js';
import { type Call, MAX_PAGE_SIZE } from '../core/reader.js';
import type { SearchRange } from '../core/time-range.js';
import type { Resource } from '../objects/model/definition.js';
import { localId } from '../objects/model/ids.js';
import type { NodeSelection } from '../objects/model/selection.js';
import { expect, malformedError, quote } from './errors.js';
import { exportQuery } from './export-query.js';
import type { GraphqlClient } from './graphql-client.js';
import { searchOf } from './graphql-reader.js';
import { clockOf } from './session.js';

const WHOLE_NUMBER = z.string().regex(/^\d+$/).transform(Number);
const OPERATION = z.object({
  status: z.string(),
  errorCode: z.string().nullable(),
  objectCount: WHOLE_NUMBER,
  rootObjectCount: WHOLE_NUMBER,
  fileSize: WHOLE_NUMBER.nullable(),
  url: z.string().nullable(),
});
const STARTED = z.object({
  bulkOperation: z.object({ id: z.string() }).nullable(),
  userErrors: z.array(z.object({ code: z.string().nullable(), message: z.string() })),
});
const LISTED = z.object({ nodes: z.array(z.object({ id: z.string(), status: z.string(), query: z.string() })) });

/** Its `url` is signed, and must stay inside the activity that asked for it. */
export type Operation = z.infer<typeof OPERATION> & { nowMs: number };

export function isRunning({ status }: Pick<Operation, 'status'>): boolean {
  return status === 'CREATED' || status === 'RUNNING';
}

/** A label is written into the query as a field's alias. Shopify may drop a comment, but it must keep an alias. */
function aliasOf(label: string[]): string {
  return ['shopifyBq', ...label.map((part) => hash('sha256', part).slice(0, 10))].join('_');
}

/** The exports of one resource. A start has no idempotency key, so each query holds a label to find it by. */
export class Exporter {
  constructor(
    private readonly client: GraphqlClient,
    private readonly resource: Resource,
  ) {}

  /** Gives the export's id, or null if all of the app's slots are taken. */
  async start(label: string[], range: SearchRange, selection: NodeSelection, call: Call): Promise<string | null> {
    const mutation = `mutation ($query: String!) {
      bulkOperationRunQuery(query: $query, groupObjects: true) { bulkOperation { id } userErrors { code message } } }`;
    const labelled = { ...selection, fields: `${aliasOf(label)}: __typename ${selection.fields}` };
    const query = exportQuery(this.resource.name, labelled, searchOf(range, range.field, this.resource));
    const { data } = await this.client.query(mutation, { query }, call);
    const { bulkOperation, userErrors } = expect(STARTED, data.bulkOperationRunQuery, 'bulk operation');
    const [refusal] = userErrors;
    if (refusal?.code === 'LIMIT_REACHED' || refusal?.code === 'OPERATION_IN_PROGRESS') return null;
    if (refusal) {
      const said = quote(`${refusal.code ?? 'no code'}: ${refusal.message}`, this.client.session.secrets);
      throw new SyncError('ShopifyExport', `Shopify refused to start an export (${said}). Go on with --via pages.`, [
        BY_PAGES,
      ]);
    }
    if (!bulkOperation) throw malformedError('it holds no bulk operation');
    return bulkOperation.id;
  }

  /** The app's latest exports whose label begins with these parts. */
  async find(label: string[], call: Call): Promise<z.infer<typeof LISTED>['nodes']> {
    const query = `{ bulkOperations(first: ${MAX_PAGE_SIZE}) { nodes { id status query } } }`;
    const { data } = await this.client.query(query, {}, call);
    const { nodes } = expect(LISTED, data.bulkOperations, 'list of bulk operations');
    return nodes.filter((operation) => operation.query.includes(aliasOf(label)));
  }

  /** Null if Shopify no longer knows it. `partialDataUrl` is never asked for, since it is never a whole range. */
  async describe(id: string, call: Call): Promise<Operation | null> {
    const query = `query ($id: ID!) { bulkOperation(id: $id) { ${Object.keys(OPERATION.shape).join(' ')} } }`;
    const { data, reply } = await this.client.query(query, { id }, call);
    const operation = expect(OPERATION.nullable(), data.bulkOperation, 'bulk operation');
    return operation && { ...operation, nowMs: clockOf(reply) };
  }

  /** Shopify refuses this only for an export that has ended already, which is as good. */
  async cancel(id: string, call: Call): Promise<void> {
    const mutation = 'mutation ($id: ID!) { bulkOperationCancel(id: $id) { userErrors { message } } }';
    await this.client.query(mutation, { id }, call);
  }

  /** The ids in a range, by ordinary pages, to check an export against. */
  async *listIds(range: SearchRange, call: Call): AsyncGenerator<string> {
    const { name } = this.resource;
    const query = `query ($after: String, $search: String!) {
      ${name}(first: ${MAX_PAGE_SIZE}, after: $after, query: $search, sortKey: UPDATED_AT) {
        nodes { id } pageInfo { hasNextPage endCursor } } }`;
    const search = searchOf(range, range.field, this.resource);
    for await (const { items } of this.client.pages(name, query, { search }, call)) {
      for (const node of items) yield localId(expect(z.string(), node.id, 'id'));
    }
  }
}
