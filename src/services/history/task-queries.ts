import type { ReplyDelivery, Session, Task, TaskRepository } from '../../host/index.js';
import type { AppTask, CallerKind, CallOutcome, JsonObject } from '../../sdk/index.js';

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
  reply: CallOutcome;
  /** Only a call that asked has its payload kept. */
  payload?: JsonObject;
}

export interface TaskList {
  tasks: TaskOverview[];
  nextCursor?: string;
}

/** The tasks of all apps, as an approver sees them. Looking leaves a reply there for its agent to collect. */
export class TaskQueries {
  constructor(
    private readonly tasks: TaskRepository,
    private readonly replies: ReplyDelivery,
    private readonly session: () => Session,
  ) {}

  /** The newest first. */
  async page({ app, cursor }: { app?: string; cursor?: string }): Promise<TaskList> {
    const session = this.session();
    const found = await this.tasks.list(session.scope, {
      appId: app || undefined,
      visibleTo: session,
      olderThan: cursor === undefined ? undefined : await this.#get(cursor),
      order: 'newest',
      limit: PAGE_SIZE + 1,
    });
    const tasks = await this.#describe(found.slice(0, PAGE_SIZE));
    return { tasks, ...(found.length > PAGE_SIZE && { nextCursor: tasks.at(-1)?.id }) };
  }

  async detail(id: string, { withPayload = true } = {}): Promise<TaskDetail> {
    const task = await this.#get(id);
    const [overview] = (await this.#describe([task])) as [TaskOverview];
    const payload =
      withPayload && task.snapshot !== null ? (await this.tasks.prepared(task)).payload : undefined;
    return { ...overview, reply: await this.replies.peek(task), payload };
  }

  async cancel(id: string, approver: string): Promise<TaskDetail> {
    await this.tasks.cancel(await this.#get(id), approver);
    return this.detail(id);
  }

  async #describe(tasks: Task[]): Promise<TaskOverview[]> {
    const views = await this.tasks.asAppTasks(tasks);
    return tasks.map(({ callerKind, client, project, requester, approver, createdAt }, index) => ({
      ...(views[index] as AppTask),
      callerKind,
      client,
      project,
      requester,
      approver,
      createdAt: new Date(createdAt).toISOString(),
    }));
  }

  #get(id: string): Promise<Task> {
    const session = this.session();
    return this.tasks.get(session.scope, id, session);
  }
}
