import { randomSecret, sha256 } from '../../platform/index.js';
import type { Asks } from '../../rules/index.js';
import { AppContractError, type AppReply, assertPayload, parseJson, toReply } from '../../sdk/index.js';
import type { Transaction } from '../../store/index.js';
import type { AppApprovalTarget, Prepared, Registry, Target } from '../apps/index.js';
import { assertSameAccount, embedderCaller, type Session } from '../callers/index.js';
import type { CallRecorder } from '../calls/index.js';
import { approvalDigestOf, approve, callKeyOf, readTask, type Task } from '../gate/index.js';
import type { Policy } from '../policy/index.js';
import { deniedByRule, invalidTicket, noSuchTask } from '../task-errors.js';
import {
  Execution,
  listTasksIn,
  type ReplyDelivery,
  requestKeyOf,
  storeRequest,
  type TaskRepository,
  type Worker,
} from '../tasks/index.js';
import type { Timing } from '../timing.js';

interface Dependencies {
  tasks: TaskRepository;
  replies: ReplyDelivery;
  apps: Registry;
  policy: Policy;
  worker: Worker;
  recorder: CallRecorder;
  timing: Timing;
  session(): Session;
}

/** Approval in two steps, for a program that embeds the host and has a review screen of its own. It holds the ticket in between. */
export class TwoStepApproval {
  constructor(private readonly deps: Dependencies) {}

  async issueTicket(reviewed: AppApprovalTarget): Promise<string> {
    const { tasks, worker } = this.deps;
    const session = this.deps.session();
    const target = await this.#resolve(reviewed);
    const hosted = await tasks.find(session.scope, { id: reviewed.taskId });
    const taskIn = hosted
      ? (tx: Transaction) => readTask(tx, session.scope, hosted.id)
      : await this.#proxyTaskFor(session, target, reviewed);
    const ticket = randomSecret();
    await tasks.transact(async (tx) => {
      assertSameAccount(session);
      const task = await taskIn(tx);
      const digest = approvalDigestOf(task);
      await approve(tx, task, {
        digest,
        approver: 'host',
        isSecondPerson: false,
        ticketHash: sha256(ticket),
      });
      // This rolls the approval back.
      if (!(await this.#isAbout(tx, task, target, reviewed))) {
        const message = 'The task has another payload or revision than the one reviewed. Read it again.';
        throw new AppContractError('STALE_PLAN', message);
      }
    });
    worker.wake();
    return ticket;
  }

  async redeem(reviewed: AppApprovalTarget, ticket: string): Promise<AppReply> {
    const { tasks, replies, worker, timing } = this.deps;
    const session = this.deps.session();
    const target = await this.#resolve(reviewed);
    // In a transaction, so that it comes after any `revoke()` that was not awaited.
    const task = await tasks.transact(async (tx) => {
      const [held] = await listTasksIn(tx, session.scope, {
        unfinished: true,
        ticketHash: sha256(String(ticket)),
      });
      return held && (await this.#isAbout(tx, held, target, reviewed)) ? held : undefined;
    });
    if (!task || !(await worker.start(session, task))) throw invalidTicket();
    const reply = toReply(await replies.collect(await replies.wait(task, { ms: timing.deadlineMs })));
    assertSameAccount(session, reply.status === 'error' ? reply.error.disposition : 'unknown_after_dispatch');
    return reply;
  }

  #resolve({ appId, capabilityId, payload }: AppApprovalTarget): Promise<Target> {
    assertPayload(payload, 'The payload');
    return this.deps.apps.resolve(appId, capabilityId, { caller: embedderCaller(), internal: true });
  }

  /** A task that an app keeps itself is approved through a task of the host's. Returns a function that finds or stores that one. */
  async #proxyTaskFor(
    session: Session,
    target: Target,
    reviewed: AppApprovalTarget,
  ): Promise<(tx: Transaction) => Promise<Task>> {
    const { policy, worker, timing } = this.deps;
    const { appId, capabilityId, taskId, revision, payload } = reviewed;
    const { scope } = session;
    if (!target.app.tasks) throw noSuchTask();
    if (!target.capability.checkSubject) {
      const message = `Only a capability with requiresConfirmation, whose provider has executeApproved, can be approved for a task of ${appId}'s own.`;
      throw new AppContractError('INVALID_APPROVAL', message);
    }
    const caller = embedderCaller();
    const decision = await policy.decide({ scope, caller, target, payload });
    if (decision.permission === 'deny') throw deniedByRule(decision.rule);
    const prepared = { payload, subject: { taskId, revision } };
    await target.capability.checkSubject(prepared.subject);
    const asks: Asks =
      decision.permission === 'ask'
        ? decision
        : { permission: 'ask', rule: decision.rule, reason: { by: 'rules', patterns: [] } };
    return async (tx) => {
      const [existing] = await listTasksIn(tx, scope, {
        unfinished: true,
        callKey: callKeyOf(scope, target, prepared),
      });
      const admission = {
        execution: new Execution(session, caller),
        target,
        prepared,
        recorded: this.deps.recorder.describe(target, prepared),
        requestKey: requestKeyOf(scope, appId, capabilityId, payload),
        position: tx.now * 1000,
        lease: worker.lease(tx.now),
        approvalMs: timing.approvalMs,
      };
      return existing ?? storeRequest(tx, admission, asks);
    };
  }

  /** A target names either the host's task, or the provider's task that it stands in for. */
  async #isAbout(
    { db }: Transaction,
    task: Task,
    target: Target,
    reviewed: AppApprovalTarget,
  ): Promise<boolean> {
    const { taskId, revision, payload } = reviewed;
    if (task.id !== taskId)
      return task.callKey === callKeyOf(task.scope, target, { payload, subject: { taskId, revision } });
    const body = await db
      .selectFrom('taskBodies')
      .select('prepared')
      .where('taskId', '=', taskId)
      .executeTakeFirst();
    const { subject } = parseJson<Partial<Prepared>>(body?.prepared ?? '{}');
    return task.revision === revision && task.callKey === callKeyOf(task.scope, target, { payload, subject });
  }
}
