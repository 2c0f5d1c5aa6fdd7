import { join } from 'node:path';
import { SQLITE_FILE, type StorePlace, storeProblem } from './problem.js';
import type { Database } from './tables.js';

type Work<T> = (db: Database) => Promise<T>;

export interface StoreOptions extends StorePlace {
  /** Runs before anything else is written to a store that came back from a backup. */
  afterRestore(db: Database, now: number): Promise<void>;
}

export interface Backend {
  /** The clock that all processes go by. */
  now(): number;
  read<T>(query: Work<T>): Promise<T>;
  /** One transaction that excludes every other writer, and is on disk when it resolves. */
  write<T>(work: Work<T>): Promise<T>;
  /** Calls back soon after another process has written. Returns the way to stop. */
  watch(onChange: () => void): () => void;
  close(): Promise<void>;
}

/** The database that all processes share. It opens on first use, and tells its watchers of changes. */
export class Store {
  readonly #options: StoreOptions;
  readonly #watchers = new Set<() => void>();
  #backend?: Promise<Backend>;
  #opened?: Backend;
  #stopWatching?: () => void;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(options: StoreOptions) {
    this.#options = options;
  }

  now(): number {
    return this.#opened?.now() ?? Date.now();
  }

  read<T>(query: Work<T>): Promise<T> {
    return this.#use((backend) => backend.read(query));
  }

  /** Writes happen in the order in which they were asked for. A `quiet` one wakes no watcher here. */
  async write<T>(work: Work<T>, { quiet = false } = {}): Promise<T> {
    const earlier = this.#lastWrite;
    const written = earlier.then(() => this.#use((backend) => backend.write(work)));
    this.#lastWrite = written.catch(() => undefined);
    const result = await written;
    if (!quiet) this.#announce();
    return result;
  }

  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    this.#adjustWatching();
    return () => {
      this.#watchers.delete(watcher);
      this.#adjustWatching();
    };
  }

  async close(): Promise<void> {
    await this.#lastWrite;
    this.#closed = true;
    this.#watchers.clear();
    this.#adjustWatching();
    await (await this.#backend?.catch(() => undefined))?.close();
  }

  #announce(): void {
    for (const watcher of this.#watchers) watcher();
  }

  #adjustWatching(): void {
    if (this.#watchers.size > 0) {
      this.#stopWatching ??= this.#opened?.watch(() => this.#announce());
    } else {
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    }
  }

  async #open(): Promise<Backend> {
    try {
      const { home, url } = this.#options;
      this.#opened = url
        ? await (await import('./postgres/backend.js')).openPostgres(url, this.#options)
        : await (await import('./sqlite.js')).openSqlite(join(home, SQLITE_FILE));
      this.#adjustWatching();
      return this.#opened;
    } catch (error) {
      this.#backend = undefined; // the next use tries again
      throw error;
    }
  }

  async #use<T>(work: (backend: Backend) => Promise<T>): Promise<T> {
    try {
      if (this.#closed) throw new Error('the host is closed');
      this.#backend ??= this.#open();
      return await work(await this.#backend);
    } catch (cause) {
      throw storeProblem(this.#options, cause);
    }
  }
}
