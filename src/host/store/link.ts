import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Account } from '../accounts/account.js';
import { admitToSqlite, type Placement } from '../files/placement.js';
import { SQLITE_FILE, type StorePlace, storeProblem } from './problem.js';
import type { Database } from './tables.js';

export type Work<T> = (db: Database) => Promise<T>;

export interface StoreOptions extends StorePlace {
  /** The store opens only if that is where it keeps its files, or for the one who is changing that. */
  placement: Placement | 'changing';
  /** Runs before anything else is written to a store that came back from a backup. */
  afterRestore(db: Database, now: number): Promise<void>;
}

export interface Writer {
  /** It touches only this account's rows, so other accounts may write meanwhile. */
  account?: Account;
  /** Nobody waits for what it writes. */
  quiet?: boolean;
}

export interface Backend {
  /** The clock that all processes go by. */
  now(): number;
  read<T>(query: Work<T>): Promise<T>;
  /** One transaction that excludes every other writer of those rows, and is on disk when it resolves. */
  write<T>(work: Work<T>, writer?: Writer): Promise<T>;
  /** Calls back soon after another process has written, with the account if that is known. Returns the way to stop. */
  watch(onChange: (scope?: string) => void): () => void;
  /** Changes when another process writes. Absent where asking would cost as much as a query. */
  version?(): number;
  close(): Promise<void>;
}

interface Watcher {
  scope?: string;
  onChange(): void;
}

/** This process's one link to the database. It opens on first use, and tells its watchers of changes. */
export class Link {
  readonly #options: StoreOptions;
  readonly #watchers = new Set<Watcher>();
  #backend?: Promise<Backend>;
  #opened?: Backend;
  #stopWatching?: () => void;
  #writes = 0;

  constructor(options: StoreOptions) {
    this.#options = options;
  }

  now(): number {
    return this.#opened?.now() ?? Date.now();
  }

  async use<T>(work: (backend: Backend) => Promise<T>): Promise<T> {
    try {
      this.#backend ??= this.#open();
      return await work(await this.#backend);
    } catch (cause) {
      throw this.problem(cause);
    }
  }

  async write<T>(work: Work<T>, writer: Writer): Promise<T> {
    return this.use((backend) => backend.write(work, writer)).finally(() => this.#writes++);
  }

  isNew(): boolean {
    const { home, url } = this.#options;
    return !this.#backend && !url && !existsSync(join(home, SQLITE_FILE));
  }

  version(): number | undefined {
    const others = this.#opened?.version?.();
    return others === undefined ? undefined : others + this.#writes; // neither ever falls
  }

  problem(cause: unknown): Error {
    return storeProblem(this.#options, cause);
  }

  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher);
    this.#adjustWatching();
    return () => {
      this.#watchers.delete(watcher);
      this.#adjustWatching();
    };
  }

  readonly announce = (changed?: string): void => {
    for (const { scope, onChange } of this.#watchers) if (!changed || !scope || scope === changed) onChange();
  };

  async close(): Promise<void> {
    this.#watchers.clear();
    this.#adjustWatching();
    await (await this.#backend?.catch(() => undefined))?.close();
  }

  #adjustWatching(): void {
    if (this.#watchers.size > 0) {
      this.#stopWatching ??= this.#opened?.watch(this.announce);
    } else {
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    }
  }

  async #open(): Promise<Backend> {
    try {
      const { home, url, placement } = this.#options;
      this.#opened = url
        ? await (await import('./postgres/backend.js')).openPostgres(url, this.#options)
        : await (await import('./sqlite.js')).openSqlite(join(home, SQLITE_FILE), {
            admit: async (db) => {
              if (placement !== 'changing') await admitToSqlite(db, placement);
            },
          });
      this.#adjustWatching();
      return this.#opened;
    } catch (error) {
      this.#backend = undefined; // the next use tries again
      throw error;
    }
  }
}
