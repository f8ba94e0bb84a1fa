/** Counts events by key within a period, for rate limits and for approvals, which count once. */
export interface Counters {
  /** Adds one to the key, which is forgotten `periodMs` after its first event. */
  increment(key: string, periodMs: number): Count | Promise<Count>;
}

export interface Count {
  readonly count: number;
  readonly remainingMs: number;
}

export class LocalCounters implements Counters {
  readonly #entries = new Map<string, { count: number; expires: number }>();
  #sweepAt = 1024;

  increment(key: string, periodMs: number): Count {
    const now = Date.now();
    let entry = this.#entries.get(key);
    if (!entry || entry.expires <= now) {
      if (this.#entries.size >= this.#sweepAt) this.#sweep(now);
      entry = { count: 0, expires: now + periodMs };
      this.#entries.set(key, entry);
    }
    return { count: ++entry.count, remainingMs: entry.expires - now };
  }

  #sweep(now: number): void {
    for (const [key, { expires }] of this.#entries) if (expires <= now) this.#entries.delete(key);
    this.#sweepAt = Math.max(1024, this.#entries.size * 2);
  }
}
