import type { RecentRun } from '../../rules/index.js';
import type { Store, Tables } from '../../store/index.js';

const WINDOW_MS = 60 * 60_000;
const FLUSH_MS = 1000;
const STORED_MS = 60_000; // for that long, a run that is in the store stands for those that follow it

type RunRow = Tables['runs'];

/** When each capability last ran in an account, in any process. A clause with `after` goes by this. */
export class RecentRuns {
  readonly #pending = new Map<string, RunRow>();
  readonly #storedAt = new Map<string, number>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly store: Store,
    private readonly now: () => number,
  ) {}

  /** The newest first. */
  async list(scope: string): Promise<RecentRun[]> {
    const rows = await this.store.read((db) =>
      db
        .selectFrom('runs')
        .selectAll()
        .where('scope', '=', scope)
        .where('at', '>', this.now() - WINDOW_MS)
        .orderBy('at', 'desc')
        .execute(),
    );
    return rows.map(({ appId, capabilityId, at }) => ({
      appId,
      capabilityId,
      at: new Date(at).toISOString(),
    }));
  }

  /**
   * Notes a call that is about to run. If a rule is waiting for it, it must not run until the promise has resolved:
   * then no call that was made with its result can be judged without it. Other runs are stored in batches.
   */
  note(scope: string, appId: string, capabilityId: string, isWatched: boolean): Promise<void> | undefined {
    const key = `${scope} ${appId}/${capabilityId}`;
    const at = this.now();
    const row = { scope, appId, capabilityId, at };
    this.#pending.set(key, row);
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
    if (!isWatched || Math.abs(at - (this.#storedAt.get(key) ?? 0)) < STORED_MS) return undefined;
    return this.#write([row]).then(() => void this.#storedAt.set(key, at));
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const rows = [...this.#pending.values()];
    this.#pending.clear();
    // No rule of this process waits for these, or an earlier run stands for them. The audit trail reports a store that is away.
    if (rows.length > 0) await this.#write(rows).catch(() => undefined);
  }

  #write(rows: RunRow[]): Promise<void> {
    return this.store.write(
      async (db) => {
        for (const row of rows)
          await db
            .insertInto('runs')
            .values(row)
            .onConflict((conflict) =>
              conflict
                .columns(['scope', 'appId', 'capabilityId'])
                .doUpdateSet({ at: row.at })
                .where('runs.at', '<', row.at),
            )
            .execute();
      },
      { quiet: true },
    );
  }
}
