import { messageOf } from '../../sdk/errors.js';
import type { Caller } from '../caller.js';
import type { Services } from '../services.js';
import type { TaskRow } from '../store/tables.js';
import { within } from '../within.js';

const COLLECT_MS = 10 * 60_000; // the same call after that long asks for a fresh result
const DELIVERY_MS = 250; // a client may notice a broken connection, and call again, just before we do
const CLEAR_MS = 1000;
const KNOWN_CALLERS = 10_000;

type Mark = TaskRow['repeatable'];

/** Resolves with whether the transport sent the whole reply. */
export type Delivered = () => Promise<boolean>;

export interface Collector {
  signal?: AbortSignal;
  /** Given by a caller that has yet to pass the reply on. */
  delivered?: Delivered;
}

/** A reply that is on its way. It counts as uncollected again if it is lost, unless its caller has moved on. */
interface Sending {
  settled: Promise<void>;
  superseded: boolean;
}

/**
 * Tells a call that an agent sends again, when it should have waited, from a call of its own. Only a caller's latest
 * call can be repeated, so its task is marked `repeatable` in the store, and that caller's next call clears the mark.
 */
export class Repeats {
  readonly #services: Services;
  /** The position of each caller's latest call in this process. */
  readonly #latest = new Map<string, number>();
  readonly #sending = new Map<string, Sending>();
  /** Callers whose mark could not be cleared, because the store was away. */
  readonly #stale = new Set<string>();
  /** Callers that had no marked task at that version of the store. It spares a plain call the query. */
  #unmarked = { version: -1, keys: new Set<string>() };
  #position = 0;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Gives a call its place in the order of arrival. Discovery does not become the caller's latest call. */
  arrive({ id }: Caller, isDiscovery = false): number {
    this.#position = Math.max(this.#position + 1, this.#services.now() * 1000);
    if (isDiscovery) return this.#position;
    if (this.#latest.size >= KNOWN_CALLERS) this.#latest.clear();
    this.#latest.set(id, this.#position);
    return this.#position;
  }

  /** A task may be stored behind those of a process whose clock is ahead. Later calls must come behind it too. */
  continueAfter({ position }: TaskRow): void {
    this.#position = Math.max(this.#position, position);
  }

  /** The task that a new call repeats, if any. Otherwise the caller's earlier call can no longer be repeated. */
  async take(
    scope: string,
    caller: Caller,
    position: number,
    isSame: (task: TaskRow) => boolean,
    isDiscovery = false,
  ): Promise<TaskRow | undefined> {
    const sending = this.#sending.get(caller.id);
    if (sending) {
      await within(DELIVERY_MS, sending.settled);
      sending.superseded = true;
    }
    try {
      const marked = await this.#marked(scope, caller, position);
      const [task] = this.#stale.has(caller.id) ? [] : marked;
      // Of several identical calls at once, only the one that changes the mark is the repeat.
      const repeats =
        task &&
        this.#isOpen(task) &&
        isSame(task) &&
        (await this.#mark(task.id, [task.repeatable], 'repeating'));
      if (!isDiscovery) await this.#clear(caller, marked.slice(repeats ? 1 : 0));
      return repeats ? task : undefined;
    } catch {
      // An allowed call needs no store, and any other will say what is wrong with it.
      this.#stale.add(caller.id);
      return undefined;
    }
  }

  /** The request that made or repeated this task has ended without the result. */
  async answered(taskId: string, { id }: Caller, position: number): Promise<void> {
    const mark = (this.#latest.get(id) ?? 0) <= position ? 'answered' : null;
    await this.#mark(taskId, ['held', 'repeating'], mark).catch(this.#report);
  }

  /** The store is told before the reply leaves, or a repeat at another replica could take it for a second run. */
  async collect(task: TaskRow, { signal, delivered }: Collector): Promise<void> {
    if (task.collected || signal?.aborted) return;
    await this.#update(task, { collected: 1, repeatable: null });
    const { callerId } = task;
    if (!delivered || callerId === null || task.repeatable === null) return;
    const sending: Sending = {
      superseded: false,
      settled: delivered()
        .then(async (sent) => {
          if (!sent && !sending.superseded)
            await this.#update(task, { collected: 0, repeatable: 'answered' });
        })
        .catch(this.#report)
        .finally(() => this.#sending.get(callerId) === sending && this.#sending.delete(callerId)),
    };
    this.#sending.set(callerId, sending);
  }

  /** The latest first. A later call of this process may already be stored, and is not this one's to clear. */
  async #marked(scope: string, caller: Caller, position: number): Promise<TaskRow[]> {
    const { store } = this.#services;
    if (store.isNew()) return [];
    const version = store.version();
    if (version !== undefined && version !== this.#unmarked.version)
      this.#unmarked = { version, keys: new Set() };
    const { keys } = this.#unmarked;
    const key = scope + caller.id;
    if (version !== undefined && keys.has(key)) return [];
    const marked = await store.read((db) =>
      db
        .selectFrom('tasks')
        .selectAll()
        .where('scope', '=', scope)
        .where('callerId', '=', caller.id)
        .where('repeatable', 'is not', null)
        .execute(),
    );
    if (version !== undefined && marked.length === 0) keys.add(key);
    const latest = this.#latest.get(caller.id);
    return marked
      .filter((task) => task.position !== latest || latest === position)
      .sort((a, b) => b.position - a.position);
  }

  /** A request whose process has gone broke off, though nobody was there to record that. */
  #isOpen({ repeatable, epoch, leaseUntil, endedAt }: TaskRow): boolean {
    const now = this.#services.now();
    const isAnswered =
      repeatable === 'answered' || (repeatable === 'held' && (epoch > 1 || leaseUntil <= now));
    return isAnswered && (endedAt === null || now - endedAt < COLLECT_MS);
  }

  /** False if another call has changed the mark first. */
  async #mark(id: string, from: Mark[], repeatable: Mark): Promise<boolean> {
    const { numUpdatedRows } = await this.#services.store.write(
      (db) =>
        db
          .updateTable('tasks')
          .set({ repeatable })
          .where('id', '=', id)
          .where('repeatable', 'in', from)
          .executeTakeFirstOrThrow(),
      { quiet: true },
    );
    return numUpdatedRows > 0;
  }

  /** A store that is locked holds up one call of the caller's, briefly, and no further one. */
  async #clear({ id }: Caller, tasks: TaskRow[]): Promise<void> {
    if (tasks.length === 0) return void this.#stale.delete(id);
    const cleared = Promise.all(tasks.map((task) => this.#update(task, { repeatable: null })));
    const inTime = await within(this.#stale.has(id) ? 0 : CLEAR_MS, cleared);
    if (!inTime) this.#stale.add(id);
    cleared.then(
      () => this.#stale.delete(id),
      () => undefined,
    );
  }

  async #update({ id }: TaskRow, changes: Partial<Pick<TaskRow, 'collected' | 'repeatable'>>): Promise<void> {
    await this.#services.store.write(
      (db) => db.updateTable('tasks').set(changes).where('id', '=', id).execute(),
      {
        quiet: true,
      },
    );
  }

  readonly #report = (error: unknown): void => this.#services.log(messageOf(error));
}
