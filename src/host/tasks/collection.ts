import type { Store } from '../store/store.js';
import type { TaskRow } from '../store/tables.js';

export const COLLECT_MS = 10 * 60_000;

/** Calls back once the transport has sent the reply whole, and never if it was lost. */
export type WhenSent = (onSent: () => void) => void;

/**
 * Which replies have reached their callers. The store is told before a reply leaves, or a repeat at another replica
 * could get it again and take it for a second run. Only this process knows of one that then failed to leave.
 */
export class Collection {
  readonly #store: Store;
  readonly #unsent = new Map<string, NodeJS.Timeout>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The task as it stands for a caller of this process. */
  readonly correct = (task: TaskRow): TaskRow =>
    this.#unsent.has(task.id) ? { ...task, collected: 0 } : task;

  async mark({ id }: TaskRow, whenSent?: WhenSent): Promise<void> {
    await this.#set([id], 1);
    this.#forget(id);
    if (!whenSent) return;
    this.#unsent.set(id, setTimeout(() => this.#forget(id), COLLECT_MS).unref());
    whenSent(() => this.#forget(id));
  }

  /** Leaves the replies that never went out for another process to give. */
  async handOver(): Promise<void> {
    if (this.#unsent.size > 0) await this.#set([...this.#unsent.keys()], 0);
  }

  #forget(id: string): void {
    clearTimeout(this.#unsent.get(id));
    this.#unsent.delete(id);
  }

  async #set(ids: string[], collected: number): Promise<void> {
    await this.#store.write(
      (db) => db.updateTable('tasks').set({ collected }).where('id', 'in', ids).execute(),
      { quiet: true },
    );
  }
}
