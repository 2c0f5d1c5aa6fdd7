import type { JsonObject } from '../../sdk/json.js';
import type { AppReply } from '../../sdk/reply.js';
import type { AppTask } from '../../sdk/tasks.js';
import type { CallerKind } from '../caller.js';
import type { Services } from '../services.js';
import type { TaskRow } from '../store/tables.js';
import type { Ledger } from './ledger.js';
import { appTasksOf } from './views.js';

const PAGE_SIZE = 50;

export interface TaskOverview extends AppTask {
  callerKind: CallerKind | null;
  client: string | null;
  project: string | null;
  requester: string | null;
  approver: string | null;
  createdAt: string;
}

export interface TaskDetail extends TaskOverview {
  reply: AppReply;
  /** Only a call that asked has its payload kept. */
  payload?: JsonObject;
}

export interface TaskPage {
  tasks: TaskOverview[];
  nextCursor?: string;
}

/** The tasks of all apps, as an approver sees them. Looking leaves a reply there for its agent to collect. */
export class Oversight {
  readonly #services: Services;
  readonly #ledger: Ledger;

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
  }

  /** The newest first. */
  async page({ app, cursor }: { app?: string; cursor?: string }): Promise<TaskPage> {
    const last = cursor === undefined ? undefined : await this.#get(cursor);
    const found = await this.#ledger.visible(this.#services.session(), (all) => {
      const ofApp = app ? all.where('appId', '=', app) : all;
      const older = last
        ? ofApp
            .where('createdAt', '<=', last.createdAt)
            .where((task) => task('createdAt', '<', last.createdAt).or('id', '<', last.id))
        : ofApp;
      return older
        .orderBy('createdAt', 'desc')
        .orderBy('id', 'desc')
        .limit(PAGE_SIZE + 1);
    });
    const tasks = await this.#describe(found.slice(0, PAGE_SIZE));
    return { tasks, ...(found.length > PAGE_SIZE && { nextCursor: tasks.at(-1)?.id }) };
  }

  async detail(id: string, { withPayload = true } = {}): Promise<TaskDetail> {
    const task = await this.#get(id);
    const [overview] = (await this.#describe([task])) as [TaskOverview];
    const payload =
      withPayload && task.snapshot !== null ? (await this.#ledger.prepared(task)).payload : undefined;
    return { ...overview, reply: await this.#ledger.reply(task), payload };
  }

  async cancel(id: string, approver: string): Promise<TaskDetail> {
    await this.#ledger.cancel(await this.#get(id), approver);
    return this.detail(id);
  }

  /** Calls back whenever any process has changed something. Returns the way to stop. */
  watch(onChange: () => void): () => void {
    return this.#services.store.watch(onChange);
  }

  async #describe(rows: TaskRow[]): Promise<TaskOverview[]> {
    const views = await appTasksOf(this.#services.store, rows);
    return rows.map(({ callerKind, client, project, requester, approver, createdAt }, index) => ({
      ...(views[index] as AppTask),
      callerKind,
      client,
      project,
      requester,
      approver,
      createdAt: new Date(createdAt).toISOString(),
    }));
  }

  #get(id: string): Promise<TaskRow> {
    return this.#ledger.getVisible(this.#services.session(), id);
  }
}
