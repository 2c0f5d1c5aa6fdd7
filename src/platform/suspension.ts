const TICK_MS = 1000;
const GAP_MS = 5000; // load alone does not delay a tick for this long

/** Notices that this process has stood still, as it does while a laptop sleeps. */
export class SuspensionDetector {
  #tickedAt = Date.now();
  #last?: { from: number; until: number };
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();

  /** How many milliseconds ago the latest suspension began and ended. */
  latest(): { began: number; ended: number } | undefined {
    const now = this.#tick();
    return this.#last && { began: now - this.#last.from, ended: now - this.#last.until };
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): number {
    const now = Date.now();
    if (now - this.#tickedAt > GAP_MS) this.#last = { from: this.#tickedAt, until: now };
    this.#tickedAt = now;
    return now;
  }
}
