import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../../sdk/errors.js';
import type { RunResult } from '../app.js';
import type { Services } from '../services.js';
import type { TaskRow } from '../store/tables.js';
import { cancelled, outcomeUnknown } from './endings.js';
import type { Execution } from './execution.js';
import { type Ledger, lockTask } from './ledger.js';
import { abandon, end, type Transaction } from './transitions.js';

const PROGRESS_MS = 250;
const RETRY_MS = 1000;

/** Follows the tasks that this process has dispatched, until their results are stored. */
export class RunningTasks {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #running = new Map<string, { execution: Execution; stored: Promise<void> }>();
  #givenUp = false;

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
  }

  get size(): number {
    return this.#running.size;
  }

  get ids(): string[] {
    return [...this.#running.keys()];
  }

  follow(task: TaskRow, execution: Execution, result: Promise<RunResult>, elapsedMs = 0): void {
    const deadline = setTimeout(
      () => this.#passDeadline(task, execution),
      this.#services.timing.deadlineMs - elapsedMs,
    );
    const stopReporting = this.#reportProgress(task, execution);
    const stored = result
      .then((outcome) => {
        clearTimeout(deadline);
        stopReporting();
        return this.#persist(task, async (tx, current) => {
          // A late result replaces our guess, unless the call only failed because it was told to stop.
          const obeyed =
            outcome.status === 'error' && (execution.signal.aborted || current.status === 'cancelled');
          if (!obeyed) await end(tx, current, outcome);
          else if (current.endedAt === null) await abandon(tx, current, execution.signal.reason);
        });
      })
      .finally(() => this.#running.delete(task.id));
    deadline.unref();
    this.#running.set(task.id, { execution, stored });
  }

  /** Tells the calls that were cancelled, by any process, to stop. */
  async abortCancelled(): Promise<void> {
    const { ids } = this;
    if (ids.length === 0) return;
    const found = await this.#services.store.read((db) =>
      db
        .selectFrom('tasks')
        .select(['id', 'paid'])
        .where('id', 'in', ids)
        .where('status', '=', 'cancelled')
        .execute(),
    );
    for (const { id, paid } of found) {
      this.#running.get(id)?.execution.abort(cancelled({ dispatched: true, paid: paid === 1 }));
    }
  }

  async finished(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ stored }) => stored));
  }

  abortAll(): void {
    for (const { execution } of this.#running.values())
      execution.abort(outcomeUnknown('The gateway stopped while the call ran.'));
  }

  giveUp(): void {
    this.#givenUp = true;
  }

  async #passDeadline(task: TaskRow, execution: Execution): Promise<void> {
    const error = outcomeUnknown(
      `The call gave no result within ${this.#services.timing.deadlineMs / 1000} s.`,
    );
    await this.#persist(task, async (tx, current) => current.endedAt === null && abandon(tx, current, error));
    execution.abort(error);
  }

  #reportProgress({ id }: TaskRow, execution: Execution): () => void {
    const { store, log } = this.#services;
    let timer: NodeJS.Timeout | undefined;
    const write = (): void => {
      timer = undefined;
      const progress = JSON.stringify(execution.latestProgress);
      store
        .write((db) => db.updateTable('tasks').set({ progress }).where('id', '=', id).execute())
        .catch((error) => log(messageOf(error)));
    };
    execution.onProgress = () => {
      timer ??= setTimeout(write, PROGRESS_MS).unref();
    };
    if (execution.latestProgress) write();
    return () => {
      clearTimeout(timer);
      execution.onProgress = undefined;
    };
  }

  /** A result exists nowhere else, so it is offered to the store until the store takes it. */
  async #persist(
    task: TaskRow,
    work: (tx: Transaction, current: TaskRow) => Promise<unknown>,
  ): Promise<void> {
    for (let attempt = 1; !this.#givenUp; attempt++) {
      try {
        await this.#ledger.transact(async (tx) => work(tx, await lockTask(tx, task.scope, task.id)));
        return;
      } catch (error) {
        if (codeOf(error) === 'INVALID_TASK')
          return this.#services.log(`The store no longer has ${task.id}, so its result is dropped.`);
        if (attempt === 1)
          this.#services.log(`The result of ${task.id} waits in memory. ${messageOf(error)}`);
        await sleep(RETRY_MS);
      }
    }
  }
}
