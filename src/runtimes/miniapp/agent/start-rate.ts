import { serialQueue } from '../../../platform/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';
import { busy } from '../errors.js';

const WINDOW_MS = 60_000;
const NOTE = 'agent-starts';

/** Limits the turns that an app starts in a minute. The count is stored, so a restart does not reset it. */
export class StartRate {
  readonly #limit: number;
  #starts?: number[];
  readonly #inOrder = serialQueue();

  constructor(
    private readonly storage: AppStorage,
    concurrency: number,
  ) {
    this.#limit = Math.max(12, 5 * concurrency);
  }

  /** Counts a start, or throws `BUSY`. */
  readonly take = (): Promise<void> => this.#inOrder(() => this.#take());

  async #take(): Promise<void> {
    const known = this.#starts ?? ((await this.storage.note(NOTE)) as number[] | undefined) ?? [];
    const now = Date.now();
    const recent = known.filter((at) => at <= now && now - at < WINDOW_MS);
    if (recent.length >= this.#limit) {
      const seconds = Math.ceil((Math.min(...recent) + WINDOW_MS - now) / 1000);
      throw busy(
        'rate_limited',
        `This app may start ${this.#limit} turns a minute. Try again in ${seconds} s.`,
      );
    }
    this.#starts = [...recent, now];
    await this.storage.saveNote(NOTE, this.#starts);
  }
}
