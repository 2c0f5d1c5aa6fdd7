import { setTimeout as sleep } from 'node:timers/promises';
import type { AppState } from '../../host/index.js';
import { AppContractError, messageOf } from '../../sdk/index.js';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
const WAITED_BACKOFF_MS = 2000; // a caller waits through a pause this short, instead of getting an error
const STABLE_MS = 30_000;

export interface Supervised {
  /** Resolves with the reason, as a sentence, when it is gone. */
  readonly gone: Promise<string>;
  close(): Promise<void>;
}

/** Starts something on first use, and again on the next use after it has gone, more slowly each time. */
export class Supervisor<T extends Supervised> {
  readonly #stopping = new AbortController();
  #starting?: Promise<T>;
  #running?: T;
  #failures = 0;
  #failedAt = 0;
  #problem?: string;

  constructor(
    private readonly appId: string,
    private readonly launch: (stopping: AbortSignal) => Promise<T>,
  ) {}

  get running(): T | undefined {
    return this.#running;
  }

  status(): AppState {
    if (this.#running) return { state: 'ready' };
    return this.#problem ? { state: 'unavailable', detail: this.#problem } : { state: 'idle' };
  }

  async get(): Promise<T> {
    if (this.#running) return this.#running;
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  /** Call it after useful work, to reset the restart delay. */
  succeeded(): void {
    this.#failures = 0;
  }

  /** Makes the next use start a new one at once. Closing the old one is the caller's job. */
  replace(old: T): void {
    if (this.#running === old) this.#running = undefined;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#starting?.catch(() => undefined);
    await this.#running?.close();
  }

  async #start(): Promise<T> {
    await this.#backOff();
    if (this.#stopping.signal.aborted)
      throw new AppContractError('APP_UNAVAILABLE', `${this.appId} has been stopped.`);
    let started: T;
    try {
      started = await this.launch(this.#stopping.signal);
    } catch (cause) {
      this.#problem = messageOf(cause);
      // A login can come at any moment, and is no reason to wait.
      if (cause instanceof AppContractError && cause.code !== 'APP_UNAVAILABLE') throw cause;
      this.#fail(messageOf(cause));
      throw new AppContractError('APP_UNAVAILABLE', `${this.appId} is unavailable. ${messageOf(cause)}`, {
        retryable: true,
        cause,
      });
    }
    const startedAt = performance.now();
    this.#running = started;
    this.#problem = undefined;
    started.gone.then((reason) => {
      if (this.#running !== started) return;
      this.#running = undefined;
      if (performance.now() - startedAt > STABLE_MS) this.succeeded();
      this.#fail(reason);
    });
    return started;
  }

  #fail(problem: string): void {
    this.#problem = problem;
    this.#failures++;
    this.#failedAt = performance.now();
  }

  async #backOff(): Promise<void> {
    if (this.#failures < 2) return;
    const pause = Math.min(FIRST_BACKOFF_MS * 2 ** (this.#failures - 2), LONGEST_BACKOFF_MS);
    const left = this.#failedAt + pause - performance.now();
    if (left <= WAITED_BACKOFF_MS) return sleep(Math.max(left, 0));
    const message = `${this.appId} keeps failing; try again in ${Math.ceil(left / 1000)} s. ${this.#problem}`;
    throw new AppContractError('APP_UNAVAILABLE', message, { retryable: true });
  }
}
