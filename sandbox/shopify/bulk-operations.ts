import { GraphQLError, parse, print } from 'graphql';
import { type ExportFault, type ExportResult, writeExport } from './bulk-export.js';
import type { ExportFiles } from './bulk-files.js';
import { exportGroups } from './bulk-lines.js';
import { planExport, type PlannedConnection } from './bulk-query.js';
import type { Fields } from './record.js';
import type { Shop } from './shop.js';

const slotCount = 5;
const cancellingMs = 200;
const finalStatuses: Partial<Record<ExportFault, string>> = { cancelled: 'CANCELED', expired: 'EXPIRED' };

/** One export. Its status follows from the time, so nothing waits on a timer. */
export class BulkOperation {
  result: ExportResult | undefined;
  #cancelledAtMs: number | undefined;
  readonly #startedAtMs = Date.now();

  constructor(
    readonly id: string,
    readonly query: string,
    readonly createdAt: string,
    readonly fault: ExportFault | undefined,
    private readonly recordsPerSecond: number,
  ) {}

  get status(): string {
    if (this.#cancelledAtMs !== undefined) {
      return Date.now() - this.#cancelledAtMs < cancellingMs ? 'CANCELING' : 'CANCELED';
    }
    if (!this.result) return 'CREATED';
    if (this.fault === 'stall' || this.#share() < 1) return 'RUNNING';
    return this.result.errorCode ? 'FAILED' : ((this.fault && finalStatuses[this.fault]) ?? 'COMPLETED');
  }

  get holdsSlot(): boolean {
    return ['CREATED', 'RUNNING', 'CANCELING'].includes(this.status);
  }

  cancel(): void {
    if (this.holdsSlot) this.#cancelledAtMs ??= Date.now();
  }

  toNode(): Fields {
    const { id, query, createdAt, status, result } = this;
    const soFar = (count = 0): string => String(Math.floor(count * this.#share()));
    const file = status === 'COMPLETED' && result?.address ? result : undefined;
    return {
      id,
      query,
      createdAt,
      status,
      errorCode: status === 'FAILED' ? result?.errorCode : null,
      objectCount: soFar(result?.objectCount),
      rootObjectCount: soFar(result?.rootObjectCount),
      fileSize: file && String(file.fileSize),
      url: file?.address,
      partialDataUrl: status === 'FAILED' ? result?.address : null,
    };
  }

  #share(): number {
    const neededMs = (1000 * (this.result?.rootObjectCount ?? 0)) / this.recordsPerSecond;
    return neededMs > 0 ? Math.min(1, (Date.now() - this.#startedAtMs) / neededMs) : 1;
  }
}

/** A shop's bulk exports. */
export class BulkOperations {
  /** Every export that was started, the oldest first. */
  readonly started: BulkOperation[] = [];
  /** Each new export takes the first of these. `undefined` lets one pass. */
  readonly faults: (ExportFault | undefined)[] = [];
  readonly #reusable = new Map<string, Promise<ExportResult>>();
  readonly #shop: Shop;
  readonly #files: ExportFiles;

  constructor(shop: Shop, files: ExportFiles) {
    this.#shop = shop;
    this.#files = files;
  }

  /** The root fields. An export reads the shop through a root of its own. */
  resolvers(createRoot: () => Fields): Fields {
    const find = (id: string): BulkOperation | undefined => this.started.find((operation) => operation.id === id);
    return {
      bulkOperation: ({ id }: { id: string }) => find(id)?.toNode(),
      bulkOperations: ({ first }: { first?: number }) => {
        if (!first) throw new GraphQLError('you must provide one of first or last');
        const newestFirst = this.started.slice(-first).reverse();
        return { nodes: newestFirst.map((operation) => operation.toNode()) };
      },
      bulkOperationRunQuery: (given: { query: string; groupObjects: boolean }) =>
        this.#run(createRoot(), given.query, given.groupObjects),
      bulkOperationCancel: ({ id }: { id: string }) => {
        const operation = find(id);
        const message = `A bulk operation cannot be canceled when it is ${operation?.status.toLowerCase() ?? 'unknown'}`;
        const userErrors = operation?.holdsSlot ? [] : [{ message }];
        operation?.cancel();
        return { bulkOperation: operation?.toNode(), userErrors };
      },
    };
  }

  #run(root: Fields, query: string, grouped: boolean): Fields {
    const refuse = (code: string, message: string): Fields => ({ userErrors: [{ code, field: ['query'], message }] });
    let connection: PlannedConnection;
    try {
      connection = planExport(query);
    } catch (error) {
      if (error instanceof GraphQLError) return refuse('INVALID', `Invalid bulk query: ${error.message}`);
      throw error;
    }
    const { settings } = this.#shop;
    if (settings.exportSlotsTaken + this.started.filter(({ holdsSlot }) => holdsSlot).length >= slotCount) {
      return refuse('LIMIT_REACHED', `Maximum of ${slotCount} concurrent bulk query operations reached.`);
    }

    // Sorted by the time that it filters on, a real export was seen to leave out records with no error.
    const { sortKey, query: search } = connection.given;
    const isLossy = sortKey === 'UPDATED_AT' && String(search).includes('updated_at');
    const fault = this.faults.shift() ?? (isLossy ? 'left-out' : undefined);
    const id = `gid://shopify/BulkOperation/${7_000_000_000_001 + this.started.length}`;
    const createdAt = new Date(this.#shop.now()).toISOString().replace(/\.\d+/, '');
    const shown = settings.exportKeepsQueryText ? query : print(parse(query));
    const operation = new BulkOperation(id, shown, createdAt, fault, settings.exportRecordsPerSecond);
    this.started.push(operation);

    // An alias that is there only to tell exports apart makes no other file.
    const key = query.replace(/\w{20,}: __typename/, '');
    const written =
      this.#reusable.get(key) ??
      writeExport(this.#files, exportGroups(root, connection, settings.exportMaxChildren), {
        fault,
        grouped,
        maxRecords: settings.exportMaxRecords,
        isStopped: () => operation.status !== 'CREATED',
      });
    if (settings.reuseExports) this.#reusable.set(key, written);
    written.then(
      (result) => (operation.result = result),
      // Its file could not be written. Shopify cancels an export that stalls.
      () => operation.cancel(),
    );
    return { bulkOperation: operation.toNode(), userErrors: [] };
  }
}
