import type { ShopifySettings } from './options.js';
import type { Fields } from './record.js';

/** ShopifyQL's own rate limit, which refills all at once when its window ends. */
export class ReportLimit {
  #used = 0;
  #resetAtMs = 0;

  constructor(private readonly settings: ShopifySettings) {}

  /** Says whether a report of so many days may run. */
  charge(days: number, nowMs: number): boolean {
    const { reportLimit } = this.settings;
    if (nowMs >= this.#resetAtMs) [this.#used, this.#resetAtMs] = [0, nowMs + reportLimit.windowMs];
    if (this.#used + days > reportLimit.days) return false;
    this.#used += days;
    return true;
  }

  /** As in `extensions.shopifyqlCost`. */
  describe(): Fields {
    const { days } = this.settings.reportLimit;
    const windowResetAt = new Date(this.#resetAtMs).toISOString();
    return { maximumAvailable: days, currentlyAvailable: days - this.#used, windowResetAt };
  }
}
