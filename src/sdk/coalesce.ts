/** Runs `work` one at a time. Requests that come during a run cause one more run, however many they are. */
export class Coalescer {
  #running?: Promise<void>;
  #wanted = false;

  /** `work` must not reject. */
  constructor(private readonly work: () => Promise<void>) {}

  /** True when another run will follow the current one. */
  get isWanted(): boolean {
    return this.#wanted;
  }

  request(): void {
    this.#wanted = true;
    this.#running ??= this.#repeat();
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  async #repeat(): Promise<void> {
    while (this.#wanted) {
      this.#wanted = false;
      await this.work();
    }
    this.#running = undefined;
  }
}
