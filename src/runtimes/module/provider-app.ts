import type { AppApprovalTarget, Capability, HostedApp, Prepared } from '../../host/index.js';
import { digestOf, validateWithTimeout } from '../../platform/index.js';
import {
  type AppCapability,
  type AppCommandReply,
  AppContractError,
  type AppTask,
  appTaskSchema,
  assertShape,
  messageOf,
  type RegisteredApp,
  withJavaScriptNumbers,
  withOptionalTask,
  writeAppCommand,
} from '../../sdk/index.js';
import { runModule } from './module-results.js';

/** A hand-written app, which is called with text commands and keeps its own tasks. */
export interface ApplicationProvider {
  invoke(input: string): Promise<AppCommandReply | undefined>;
  listTasks(): Promise<AppTask[]>;
  getTask(id: string): Promise<AppTask>;
  /** If present, it runs the capabilities that have `requiresConfirmation`, in place of `invoke`. */
  executeApproved?(target: AppApprovalTarget): Promise<AppCommandReply | undefined>;
}

type OwnTasks = NonNullable<HostedApp['tasks']>;

function checkedTasks(appId: string, provider: ApplicationProvider): OwnTasks {
  const refuse = (problem: string): never => {
    throw new AppContractError('INVALID_TASK', `${appId} ${problem}`);
  };
  const check = (task: AppTask): AppTask => {
    assertShape(appTaskSchema, task, 'INVALID_TASK', `${appId} gave a malformed task`);
    return task.appId === appId ? task : refuse('gave a task that belongs to another app.');
  };
  return {
    async list() {
      const tasks = await provider.listTasks();
      if (!Array.isArray(tasks)) refuse('did not give its tasks as an array.');
      const ids = new Set(tasks.map((task) => check(task).id));
      return ids.size === tasks.length ? tasks : refuse('listed one task id twice.');
    },
    async get(id) {
      let task: AppTask;
      try {
        task = await provider.getTask(id);
      } catch (error) {
        return refuse(`has no such task: ${messageOf(error)}`);
      }
      return check(task).id === id ? task : refuse('gave another task than the one that was asked for.');
    },
  };
}

function providerCapability(
  { manifest }: RegisteredApp,
  declaration: AppCapability,
  provider: ApplicationProvider,
  tasks: OwnTasks,
): Capability {
  const { id, inputSchema, requiresConfirmation } = declaration;
  const executesApproved = requiresConfirmation && provider.executeApproved !== undefined;

  async function checkSubject(subject: NonNullable<Prepared['subject']>): Promise<void> {
    const { status, revision } = await tasks.get(subject.taskId);
    if (status === 'needs-approval' && revision === subject.revision) return;
    const message = `Task ${subject.taskId} is ${status} at revision ${revision}, not waiting for approval at revision ${subject.revision}. Read it again.`;
    throw new AppContractError('STALE_PLAN', message);
  }

  return {
    declaration,
    risk: requiresConfirmation ? 'confirm' : 'plain',
    definition: digestOf([manifest.version, declaration]),
    checkSubject: executesApproved ? checkSubject : undefined,
    async prepare(parameters, _context, { typed }) {
      const payload = withJavaScriptNumbers(parameters, 'The parameters');
      const schema = typed && !requiresConfirmation ? withOptionalTask(inputSchema) : inputSchema;
      validateWithTimeout(schema, payload);
      if (!executesApproved) writeAppCommand(id, payload); // refuses now what the grammar cannot carry
      if (!executesApproved || typeof payload.task !== 'string') return { payload };
      const subject = { taskId: payload.task, revision: (await tasks.get(payload.task)).revision };
      await checkSubject(subject);
      return { payload, subject };
    },
    async run({ payload, subject }, { task }) {
      if (subject) await checkSubject(subject);
      const target = { appId: manifest.id, capabilityId: id, taskId: task.id, revision: task.revision };
      return runModule(async () => {
        const reply = executesApproved
          ? await provider.executeApproved?.({ ...target, ...subject, payload })
          : await provider.invoke(writeAppCommand(id, payload));
        if (!reply && !executesApproved) throw new Error(`${manifest.id} did not handle "${id}".`);
        if (reply && reply.appId !== manifest.id) throw new Error(`${manifest.id} replied as another app.`);
        return reply;
      });
    },
  };
}

export function providerApp(registration: RegisteredApp, provider: ApplicationProvider): HostedApp {
  const { manifest, invocation, configuration } = registration;
  for (const method of ['invoke', 'listTasks', 'getTask'] as const) {
    if (typeof provider?.[method] === 'function') continue;
    throw new AppContractError('INVALID_APP', `The provider of ${manifest.id} needs a function "${method}".`);
  }
  const tasks = checkedTasks(manifest.id, provider);
  const capabilities = new Map(
    invocation.capabilities.map((declaration) => [
      declaration.id,
      providerCapability(registration, declaration, provider, tasks),
    ]),
  );
  return {
    id: manifest.id,
    name: manifest.name,
    version: manifest.version,
    description: invocation.description,
    help: invocation.help,
    permissions: manifest.permissions,
    configuration,
    tasks,
    capabilities: async () => capabilities,
  };
}
