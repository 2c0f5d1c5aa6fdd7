import type { SelectQueryBuilder } from 'kysely';
import { AppContractError } from '../../sdk/errors.js';
import { parseJson } from '../../sdk/json.js';
import type { AppReply } from '../../sdk/reply.js';
import type { AppProgress } from '../../sdk/tasks.js';
import type { Ask, Prepared, RunResult } from '../app.js';
import { ASK_AHEAD_ID } from '../rules/asking-ahead.js';
import type { Services } from '../services.js';
import type { Session } from '../session.js';
import type { Database, Tables, TaskRow } from '../store/tables.js';
import { readUntil } from '../store/until.js';
import { cancelled } from './endings.js';
import { type Collector, Repeats } from './repeats.js';
import { abandon, isOverdue, settle, type Transaction } from './transitions.js';
import { unfinishedReply } from './views.js';

export type TaskQuery = SelectQueryBuilder<Tables, 'tasks', TaskRow>;

export interface TaskWait {
  ms: number;
  signal?: AbortSignal;
  onProgress?: (progress: AppProgress) => void;
  ask?: Ask;
}

export function tasksOf(db: Database, scope: string): TaskQuery {
  return db.selectFrom('tasks').selectAll().where('scope', '=', scope);
}

export function unfinished(query: TaskQuery): TaskQuery {
  return query.where('endedAt', 'is', null);
}

export function noSuchTask(): AppContractError {
  return new AppContractError('INVALID_TASK', 'There is no such task here. List the tasks to find its id.');
}

/** Reads a task inside a transaction, as it stands now. */
export async function lockTask(tx: Transaction, scope: string, id: string): Promise<TaskRow> {
  const task = await tasksOf(tx.db, scope).where('id', '=', id).executeTakeFirst();
  if (!task) throw noSuchTask();
  return settle(tx, task);
}

/** Reads and changes tasks. Whoever reads an overdue task settles it, so no process has to be there for that. */
export class Ledger {
  readonly repeats: Repeats;
  readonly #services: Services;

  constructor(services: Services) {
    this.repeats = new Repeats(services);
    this.#services = services;
  }

  transact<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.#services.store.write((db) => work({ db, now: this.#services.now() }));
  }

  async select(scope: string, narrow: (query: TaskQuery) => TaskQuery): Promise<TaskRow[]> {
    const read = (db: Database): Promise<TaskRow[]> => narrow(tasksOf(db, scope)).execute();
    const tasks = await this.#services.store.read(read);
    const overdue = tasks.filter((task) => isOverdue(task, this.#services.now()));
    if (overdue.length === 0) return tasks;
    return this.transact(async (tx) => {
      for (const { id } of overdue) await lockTask(tx, scope, id);
      return read(tx.db);
    });
  }

  /** Of the account's tasks, those that this approver may see. */
  visible({ scope, apps }: Session, narrow: (query: TaskQuery) => TaskQuery): Promise<TaskRow[]> {
    // A request to allow something for good may be about any app.
    return this.select(scope, (all) =>
      narrow(apps ? all.where('appId', 'in', apps).where('capabilityId', '!=', ASK_AHEAD_ID) : all),
    );
  }

  async getVisible(session: Session, id: string): Promise<TaskRow> {
    const [task] = await this.visible(session, (query) => query.where('id', '=', id));
    if (!task) throw noSuchTask();
    return task;
  }

  async find(scope: string, id: string): Promise<TaskRow | undefined> {
    return (await this.select(scope, (query) => query.where('id', '=', id)))[0];
  }

  async get(scope: string, id: string): Promise<TaskRow> {
    const task = await this.find(scope, id);
    if (!task) throw noSuchTask();
    return task;
  }

  async prepared(task: TaskRow): Promise<Prepared> {
    return parseJson(await this.#body(task, 'prepared')) as Prepared;
  }

  /** All of a task's attachments, or the one with that hash. */
  async attachments({ id }: TaskRow, sha256?: string): Promise<Map<string, Buffer>> {
    const files = await this.#services.store.read((db) =>
      db
        .selectFrom('attachments')
        .selectAll()
        .where((file) => file.and({ taskId: id, sha256 }))
        .execute(),
    );
    return new Map(files.map((file) => [file.sha256, Buffer.from(file.content)]));
  }

  /** The call's own reply if there is one, or else what to do meanwhile. */
  async reply(task: TaskRow): Promise<AppReply> {
    if (task.endedAt === null) return unfinishedReply(task);
    const { artifacts: _artifacts, ...result } = parseJson(await this.#body(task, 'reply')) as RunResult;
    // An app's own `processing` or `needs-approval` is not about this task, which has ended.
    const final = result.status !== 'processing' && result.status !== 'needs-approval';
    return { appId: task.appId, ...(final && { runId: task.id }), ...result };
  }

  /** The reply, for the caller that asked. Once that has it, the same call again is a new request. */
  async collect(task: TaskRow, collector: Collector = {}): Promise<AppReply> {
    const reply = await this.reply(task);
    if (task.endedAt !== null) await this.repeats.collect(task, collector);
    return reply;
  }

  wait(
    { scope, id }: TaskRow,
    { ms, signal, onProgress, ask }: TaskWait,
    done = (task: TaskRow): boolean => task.endedAt !== null,
  ): Promise<TaskRow> {
    let reported: string | null = null;
    const read = async (): Promise<TaskRow> => {
      const task = await this.get(scope, id);
      if (task.progress !== null && task.progress !== reported) onProgress?.(JSON.parse(task.progress));
      reported = task.progress;
      return task;
    };
    const { store, closing, attendants } = this.#services;
    return attendants.attend(id, ask, () => readUntil(store, read, done, { ms, signals: [signal, closing] }));
  }

  /** A task that has ended stays as it is. */
  cancel({ scope, id }: TaskRow, approver?: string): Promise<TaskRow> {
    return this.transact(async (tx) => {
      const task = await lockTask(tx, scope, id);
      if (task.endedAt !== null) return task;
      return abandon(
        tx,
        task,
        cancelled({ dispatched: task.status === 'running', paid: task.paid === 1 }),
        approver,
      );
    });
  }

  async #body({ id }: TaskRow, part: 'prepared' | 'reply'): Promise<string> {
    const body = await this.#services.store.read((db) =>
      db.selectFrom('taskBodies').select(part).where('taskId', '=', id).executeTakeFirst(),
    );
    const text = body?.[part];
    if (!text) throw noSuchTask();
    return text;
  }
}
