/** A page stands in the history four times: fetched, sent to map, mapped, and sent to insert. */
const COPIES = 4;
const TYPICAL_PAGE_BYTES = 80_000;

export const HISTORY_LIMITS = {
  /** A run continues as new before its history passes this many bytes, or this many calls to Shopify. */
  historyBytes: 9_216_000,
  historyCalls: 300,
  /** Temporal terminates a workflow whose task schedules over 4 MB of inputs. */
  scheduledBytes: 2_048_000,
};

/** Keeps one execution of a workflow within Temporal's limits, by the packed bytes of its pages. */
export class Budget {
  private scheduledBytes = 0;
  private fetching = 0;
  private calls = 0;

  constructor(
    private readonly limits: typeof HISTORY_LIMITS,
    private spentBytes: number,
    /** What the next page is expected to weigh. */
    public pageBytes = TYPICAL_PAGE_BYTES,
  ) {}

  /** The first call is always allowed, so that every execution gets somewhere. */
  get allowsCall(): boolean {
    const { historyCalls, historyBytes } = this.limits;
    const promisedBytes = (this.fetching + 1) * COPIES * this.pageBytes;
    return this.calls === 0 || (this.calls < historyCalls && this.spentBytes + promisedBytes <= historyBytes);
  }

  startFetch(): void {
    this.calls++;
    this.fetching++;
  }

  endFetch(bytes: number): void {
    this.fetching--;
    this.spentBytes += COPIES * bytes;
    this.pageBytes = Math.max(bytes, Math.round(0.9 * this.pageBytes));
  }

  /** Whether the steps that take a page of this size as their input may be scheduled now. */
  canCarry(bytes: number): boolean {
    return this.scheduledBytes === 0 || this.scheduledBytes + bytes <= this.limits.scheduledBytes;
  }

  carry(bytes: number): void {
    this.scheduledBytes += bytes;
  }

  release(bytes: number): void {
    this.scheduledBytes -= bytes;
  }
}
