import type { AppTask } from '../../sdk/tasks.js';
import type { Services } from '../services.js';
import { assertSameAccount, type Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { type Ledger, noSuchTask } from './ledger.js';
import { appTasksOf } from './views.js';

export interface TaskFilter {
  appId?: string;
  limit?: number;
}

/** An account's tasks as callers see them: the host's, and those that a provider keeps itself. */
export class Tasks {
  readonly #services: Services;
  readonly #ledger: Ledger;

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
  }

  /** The newest first. */
  async list(session: Session, { appId, limit = 200 }: TaskFilter): Promise<AppTask[]> {
    const { apps, store } = this.#services;
    const own = (appId && (await apps.find(appId)?.tasks?.list())) || [];
    const rows = await this.#ledger.select(session.scope, (tasks) =>
      (appId ? tasks.where('appId', '=', appId) : tasks).orderBy('createdAt', 'desc').limit(limit),
    );
    const hosted = await appTasksOf(store, rows);
    assertSameAccount(session);
    return [...hosted, ...own];
  }

  async get(session: Session, appId: string, id: string): Promise<AppTask> {
    const { apps, store } = this.#services;
    const row = await this.find(session, appId, id);
    const task = row ? (await appTasksOf(store, [row]))[0] : await apps.find(appId)?.tasks?.get(id);
    assertSameAccount(session);
    if (!task) throw noSuchTask();
    return task;
  }

  /** An app's callers learn nothing of another app's tasks, not even that they exist. */
  async find(session: Session, appId: string, id: string): Promise<TaskRow | undefined> {
    const task = await this.#ledger.find(session.scope, id);
    return task?.appId === appId ? task : undefined;
  }
}
