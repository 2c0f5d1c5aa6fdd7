import { AppContractError } from '../../sdk/errors.js';
import { assertPayload, parseJson } from '../../sdk/json.js';
import type { AppReply } from '../../sdk/reply.js';
import type { Prepared, Target } from '../app.js';
import type { AppApprovalTarget } from '../apps/provider-app.js';
import { embedderCaller } from '../caller.js';
import { sha256 } from '../digest.js';
import { randomSecret } from '../random-secret.js';
import type { Services } from '../services.js';
import { assertSameAccount, type Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { insertTask } from '../tasks/admission.js';
import { deniedByRule, notSeconded } from '../tasks/endings.js';
import { callKeyOf, newTaskId, requestKeyOf } from '../tasks/keys.js';
import { type Ledger, lockTask, noSuchTask, tasksOf, unfinished } from '../tasks/ledger.js';
import { invalidTicket } from '../tasks/spend.js';
import { approve, settle, type Transaction } from '../tasks/transitions.js';
import type { Worker } from '../tasks/worker.js';
import { assertWaiting } from './requests.js';

/** Approval in two steps, for a program that embeds the host and has a review screen of its own. */
export class Tickets {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #worker: Worker;

  constructor(services: Services, ledger: Ledger, worker: Worker) {
    this.#services = services;
    this.#ledger = ledger;
    this.#worker = worker;
  }

  async issue(session: Session, reviewed: AppApprovalTarget): Promise<string> {
    const target = await this.#resolve(reviewed);
    const hosted = await this.#ledger.find(session.scope, reviewed.taskId);
    if (!hosted) await this.#checkOwnTask(target, reviewed);
    const ticket = randomSecret();
    await this.#ledger.transact(async (tx) => {
      assertSameAccount(session);
      const task = hosted
        ? await lockTask(tx, session.scope, hosted.id)
        : await this.#standIn(tx, session, target, reviewed);
      assertWaiting(task);
      if (task.needsSecond) throw notSeconded();
      if (!(await this.#isAbout(tx, task, target, reviewed))) {
        throw new AppContractError(
          'STALE_PLAN',
          'The task has another payload or revision than the one reviewed. Read it again.',
        );
      }
      await approve(tx, task, 'host', sha256(ticket));
    });
    this.#worker.wake();
    return ticket;
  }

  async redeem(session: Session, reviewed: AppApprovalTarget, ticket: string): Promise<AppReply> {
    const target = await this.#resolve(reviewed);
    // In a transaction, so that it comes after any `revoke()` that was not awaited.
    const task = await this.#ledger.transact(async (tx) => {
      const held = await unfinished(tasksOf(tx.db, session.scope))
        .where('ticketHash', '=', sha256(String(ticket)))
        .executeTakeFirst();
      return held && (await this.#isAbout(tx, held, target, reviewed)) ? held : undefined;
    });
    if (!task || !(await this.#worker.start(session, task))) throw invalidTicket();
    const reply = await this.#ledger.collect(
      await this.#ledger.wait(task, { ms: this.#services.timing.deadlineMs }),
    );
    assertSameAccount(session, reply.status === 'error' ? reply.error.disposition : 'unknown_after_dispatch');
    return reply;
  }

  #resolve({ appId, capabilityId, payload }: AppApprovalTarget): Promise<Target> {
    assertPayload(payload, 'The payload');
    return this.#services.apps.resolve(appId, capabilityId, { caller: embedderCaller(), internal: true });
  }

  async #checkOwnTask(target: Target, { taskId, revision }: AppApprovalTarget): Promise<void> {
    const { app, capability } = target;
    if (!app.tasks) throw noSuchTask();
    if (!capability.checkSubject) {
      const message = `Only a capability with requiresConfirmation, whose provider has executeApproved, can be approved for a task of ${app.id}'s own.`;
      throw new AppContractError('INVALID_APPROVAL', message);
    }
    const decision = this.#services.policy.decide(app.id, capability);
    if (decision.permission === 'deny') throw deniedByRule(decision.rule);
    await capability.checkSubject({ taskId, revision });
  }

  /** The host task that carries the approval of a task that the provider keeps. */
  async #standIn(
    tx: Transaction,
    { scope }: Session,
    target: Target,
    reviewed: AppApprovalTarget,
  ): Promise<TaskRow> {
    const { appId, capabilityId, taskId, revision, payload } = reviewed;
    const prepared = { payload, subject: { taskId, revision } };
    const found = await unfinished(tasksOf(tx.db, scope))
      .where('callKey', '=', callKeyOf(scope, target, prepared))
      .executeTakeFirst();
    const existing = found && (await settle(tx, found));
    if (existing?.endedAt === null) return existing;
    const decision = {
      ...this.#services.policy.decide(appId, target.capability),
      permission: 'ask',
    } as const;
    const requestKey = requestKeyOf(scope, appId, capabilityId, payload);
    const terms = { lease: this.#worker.lease(tx.now), approvalMs: this.#services.timing.approvalMs };
    const asker = { caller: embedderCaller(), position: tx.now * 1000 };
    return insertTask(
      tx,
      { id: newTaskId(), scope, target, prepared, decision, requestKey, ...asker },
      terms,
    );
  }

  /** A target names either the host's task, or the provider's task that it stands in for. */
  async #isAbout(
    { db }: Transaction,
    task: TaskRow,
    target: Target,
    reviewed: AppApprovalTarget,
  ): Promise<boolean> {
    const { taskId, revision, payload } = reviewed;
    if (task.id !== taskId) {
      return task.callKey === callKeyOf(task.scope, target, { payload, subject: { taskId, revision } });
    }
    const body = await db
      .selectFrom('taskBodies')
      .select('prepared')
      .where('taskId', '=', taskId)
      .executeTakeFirst();
    const { subject } = parseJson(body?.prepared ?? '{}') as Partial<Prepared>;
    return task.revision === revision && task.callKey === callKeyOf(task.scope, target, { payload, subject });
  }
}
