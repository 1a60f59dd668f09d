import { checkTable } from '../bigquery/table.js';
import type { Filter } from '../core/filter.js';
import { iso } from '../core/instants.js';
import type { Message } from '../core/message.js';
import { checkAccess, columnWarnings } from '../shopify/access.js';
import { isNewToTable } from './cursor/new-shop.js';
import type { Context } from './runtime/context.js';

export interface Findings {
  /** Shopify's present second. */
  end: string;
  /** How far Shopify's clock was then ahead of this worker's. */
  workerSkewMs: number;
  scopes: string[];
  columns: string[];
  filter?: Filter;
  /** The table has no row, or is known to have none of this shop. */
  tableEmpty: boolean;
  tableCreatedAt?: string;
  warnings: Message[];
}

/** Checks that the table fits and that the app may read, and reads Shopify's clock. */
export async function check(context: Context): Promise<Findings> {
  const { config, bigquery, reader, table, definition, filter, call } = context;
  const { columns, empty, ...checked } = await checkTable(bigquery, table, definition, call.signal);
  const tableEmpty = empty || (await isNewToTable(context, columns));
  const { scopes, nowMs, warnings } = await checkAccess(reader, definition, call);
  return {
    end: iso(nowMs),
    workerSkewMs: nowMs - Date.now(),
    scopes,
    columns,
    filter,
    tableEmpty,
    tableCreatedAt: checked.createdAt,
    warnings: [...checked.warnings, ...warnings, ...columnWarnings(definition, { scopes, columns }, config.shopify)],
  };
}
