import type { AppTask } from '../../sdk/tasks.js';
import type { Caller } from '../caller.js';
import type { Services } from '../services.js';
import { assertSameAccount, type Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { hiddenByRule } from './endings.js';
import { type Ledger, noSuchTask, type TaskQuery } from './ledger.js';
import { appTasksOf } from './views.js';

export interface TaskFilter {
  appId?: string;
  limit?: number;
  /** Only the tasks of this client name and project. */
  caller?: Caller;
}

/** Not by the caller's id, so that a client finds its tasks again after a restart. */
function ownedBy(tasks: TaskQuery, { kind, name, project }: Caller): TaskQuery {
  return tasks.where('client', name === undefined ? 'is' : '=', name ?? null).where((task) =>
    task.or([
      task('callerKind', '=', kind).and('project', project === undefined ? 'is' : '=', project ?? null),
      task('callerKind', 'is', null), // version 0.1.0 stored only the name
    ]),
  );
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
  async list(session: Session, { appId, caller, limit = 200 }: TaskFilter): Promise<AppTask[]> {
    const { apps, store, policy } = this.#services;
    const own = (appId && (await apps.find(appId)?.tasks?.list())) || [];
    const rows = await this.#ledger.select(session.scope, (all) => {
      const ofApp = appId ? all.where('appId', '=', appId) : all;
      return (caller ? ownedBy(ofApp, caller) : ofApp)
        .orderBy('createdAt', 'desc')
        .orderBy('position', 'desc')
        .limit(limit);
    });
    const shown = caller ? rows.filter((task) => !policy.denial(task.appId, task.capabilityId)) : rows;
    const hosted = await appTasksOf(store, shown);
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

  /** A `deny` of a capability also hides what its earlier calls gave. */
  assertReadable({ appId, capabilityId, dispatchedAt }: TaskRow): void {
    const denial = this.#services.policy.denial(appId, capabilityId);
    if (denial) throw hiddenByRule(denial.rule, dispatchedAt !== null);
  }

  /** An app's callers learn nothing of another app's tasks, not even that they exist. */
  async find(session: Session, appId: string, id: string): Promise<TaskRow | undefined> {
    const task = await this.#ledger.find(session.scope, id);
    return task?.appId === appId ? task : undefined;
  }
}
