import type { Services } from '../services.js';
import type { Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { type Ledger, lockTask, unfinished } from './ledger.js';
import { adopt, type Lease } from './transitions.js';

interface Heir {
  canRun(task: TaskRow): boolean;
  lease(now: number): Lease;
}

/** Which tasks this process takes over when their owner is gone, and the taking over. */
export class Adoption {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #heir: Heir;
  readonly #wanted = new Set<string>();
  #adoptsAll = false;

  constructor(services: Services, ledger: Ledger, heir: Heir) {
    this.#services = services;
    this.#ledger = ledger;
    this.#heir = heir;
  }

  /** That task, or without one, any. */
  want(taskId?: string): void {
    if (!taskId) this.#adoptsAll = true;
    else if (!this.#adoptsAll) this.#wanted.add(taskId);
  }

  get isLooking(): boolean {
    return this.#adoptsAll || this.#wanted.size > 0;
  }

  /** Whether a look is worth its query, when that many leases have lapsed. */
  isDue(lapsed: number): boolean {
    return this.#adoptsAll ? lapsed > 0 : this.#wanted.size > 0;
  }

  /** Resolves with whether it found an orphan that this process can run. */
  async adoptLapsed({ scope }: Session): Promise<boolean> {
    const wanted = [...this.#wanted];
    const found = await this.#ledger.select(scope, (tasks) =>
      this.#adoptsAll
        ? unfinished(tasks).where('leaseUntil', '<=', this.#services.now())
        : unfinished(tasks).where('id', 'in', wanted),
    );
    const pending = new Set(found.map(({ id }) => id));
    for (const id of wanted) if (!pending.has(id)) this.#wanted.delete(id);
    const orphans = found.filter(
      (task) => task.leaseUntil <= this.#services.now() && this.#heir.canRun(task),
    );
    if (orphans.length === 0) return false;
    await this.#ledger.transact(async (tx) => {
      for (const { id } of orphans) {
        const task = await lockTask(tx, scope, id);
        if (task.endedAt === null && task.leaseUntil <= tx.now)
          await adopt(tx, task, this.#heir.lease(tx.now));
      }
    });
    return true;
  }
}
