import { AppContractError } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { AppReply } from '../../sdk/reply.js';
import type { Prepared } from '../app.js';
import { savedRow } from '../configuration/saved.js';
import { type Remember, type RuleFacts, ruleFactsOf, storeRule } from '../rules/remember.js';
import type { Services } from '../services.js';
import type { TaskRow, TaskStatus } from '../store/tables.js';
import { readUntil } from '../store/until.js';
import { changedSinceReview, denied, notSeconded } from '../tasks/endings.js';
import { approvalDigestOf } from '../tasks/keys.js';
import { type Ledger, lockTask, type TaskWait, tasksOf, unfinished } from '../tasks/ledger.js';
import { abandon, approve, voidTicket } from '../tasks/transitions.js';
import type { Worker } from '../tasks/worker.js';

export interface ApprovalSummary {
  id: string;
  appId: string;
  capabilityId: string;
  taskId: string;
  revision: number;
  digest: string;
  client: string | null;
  /** The person behind the caller's token. */
  requester: string | null;
  /** Set where only someone other than the requester may approve: whether the reader is such a person. */
  second?: 'you' | 'another';
  paid: boolean;
  /** Why it asks: a rule's pattern, the mode, or the budget. */
  rule: string;
  requestedAt: string;
  expiresAt: string;
  /**
   * Who would run it: the process that took the call, one that adopted it since, this one because the
   * owner is gone, or nobody.
   */
  runner: 'original' | 'adopted' | 'here' | 'none';
}

export interface ApprovalRequest extends ApprovalSummary, RuleFacts {
  payload: JsonObject;
  /** For a second person: what the account has saved of the app's configuration. */
  settings?: JsonObject;
  subject?: Prepared['subject'];
  /** The last time that this same call was asked for. */
  earlier?: { taskId: string; outcome: string; updatedAt: string };
}

export interface ApprovalDecision {
  decision: 'approve' | 'deny';
  /** The digest of the request that the person saw. */
  digest: string;
  approver: string;
  reason?: string;
  remember?: Remember;
}

/** The requests that wait for a person, and that person's decisions. Never hand this to an agent. */
export class Approvals {
  /** The user has chosen to take a client's answer to a form for their decision. */
  readonly inClient: boolean;
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #worker: Worker;

  constructor(services: Services, ledger: Ledger, worker: Worker, inClient: boolean) {
    this.inClient = inClient;
    this.#services = services;
    this.#ledger = ledger;
    this.#worker = worker;
  }

  /** The oldest first, without their payloads. */
  async summaries(): Promise<ApprovalSummary[]> {
    return (await this.#waiting()).map((task) => this.#summarize(task));
  }

  /** The oldest first. */
  async list(): Promise<ApprovalRequest[]> {
    return Promise.all((await this.#waiting()).map((task) => this.#describe(task)));
  }

  /** Whether a request waits that has lost its process, and that this one cannot run. */
  async anyStranded(): Promise<boolean> {
    const orphans = await this.#ledger.select(this.#scope(), (all) =>
      unfinished(all).where('status', '=', 'needs-approval').where('leaseUntil', '<=', this.#services.now()),
    );
    return orphans.some((task) => !this.#worker.canRun(task));
  }

  async get(id: string): Promise<ApprovalRequest> {
    const task = await this.#find(id);
    assertWaiting(task);
    return this.#describe(task);
  }

  /** Resolves once the request no longer waits, or a caller has been held for long enough. */
  async decided(id: string, signal: AbortSignal): Promise<void> {
    const { store, closing, timing } = this.#services;
    await readUntil(
      store,
      () => this.#find(id),
      ({ status }) => status !== 'needs-approval',
      { ms: timing.holdMs, signals: [signal, closing] },
    );
  }

  /** Waits until some request is not among the `known` digests, and returns all that wait. */
  async next(known: ReadonlySet<string>, { ms, signal }: TaskWait): Promise<ApprovalSummary[]> {
    const { store, closing } = this.#services;
    const hasNew = (all: ApprovalSummary[]): boolean => all.some(({ digest }) => !known.has(digest));
    return readUntil(store, () => this.summaries(), hasNew, { ms, signals: [signal, closing] });
  }

  /** Approving a request runs it, in the process that owns it. */
  async decide(
    id: string,
    { decision, digest, approver, reason, remember }: ApprovalDecision,
  ): Promise<ApprovalSummary> {
    const { scope } = await this.#find(id);
    const decided = await this.#ledger.transact(async (tx) => {
      const task = await lockTask(tx, scope, id);
      assertWaiting(task);
      if (digest !== approvalDigestOf(task)) {
        throw new AppContractError(
          'STALE_PLAN',
          'That digest is not the one of this request. Review it again.',
        );
      }
      if (decision === 'deny' && remember) {
        throw new AppContractError(
          'INVALID_PARAMETERS',
          'Only an approval can be remembered. To deny for good, add a rule to the config.',
        );
      }
      if (decision === 'deny') return abandon(tx, task, denied(reason), approver);
      if (this.#secondOf(task) === 'another') throw notSeconded();
      if (remember) await storeRule(tx, task, remember, approver);
      return approve(tx, task, approver, null, this.#isSecond(task));
    });
    if (decided.owner === this.#worker.id) this.#worker.wake();
    else if (decision === 'approve') this.#worker.adoptOrphans(id);
    return this.#summarize(decided);
  }

  /** Follows an approved request. Its reply stays there for the agent to collect. */
  async outcome(
    id: string,
    wait: TaskWait,
  ): Promise<{ reply: AppReply; status: TaskStatus; runner: ApprovalSummary['runner'] }> {
    const stuck = (task: TaskRow): boolean => task.status === 'queued' && this.#runnerOf(task) === 'none';
    const task = await this.#ledger.wait(
      await this.#find(id),
      wait,
      (current) => stuck(current) || (current.status !== 'queued' && current.status !== 'running'),
    );
    return { reply: await this.#ledger.reply(task), status: task.status, runner: this.#runnerOf(task) };
  }

  /** Voids the unspent tickets of the current account and of this process. Their tasks wait again. */
  async revoke(): Promise<void> {
    const scope = this.#services.currentScope() ?? '';
    await this.#ledger.transact(async (tx) => {
      const approved = await tx.db
        .selectFrom('tasks')
        .selectAll()
        .where('endedAt', 'is', null)
        .where('status', '=', 'queued')
        .where((task) => task('scope', '=', scope).or('owner', '=', this.#worker.id))
        .execute();
      for (const task of approved) await voidTicket(tx, task, 'revoked');
    });
  }

  /** Ends the requests that this process would run with an app whose code is about to be replaced. */
  async withdraw(appId: string): Promise<void> {
    const scope = this.#scope();
    await this.#ledger.transact(async (tx) => {
      for (const found of await unfinished(tasksOf(tx.db, scope)).where('appId', '=', appId).execute()) {
        const task = await lockTask(tx, scope, found.id);
        const ours = task.owner === this.#worker.id || this.#runnerOf(task) === 'here';
        if (ours && (task.status === 'needs-approval' || task.status === 'queued'))
          await abandon(tx, task, changedSinceReview());
      }
    });
  }

  #scope(): string {
    return this.#services.session().scope;
  }

  #find(id: string): Promise<TaskRow> {
    return this.#ledger.getVisible(this.#services.session(), id);
  }

  #isSecond({ requester }: TaskRow): boolean {
    const { person } = this.#services.session();
    return person !== undefined && requester !== null && person !== requester;
  }

  /** A rule that was added since the request counts too. */
  #secondOf(task: TaskRow): ApprovalSummary['second'] {
    if (!task.needsSecond && !this.#services.policy.secondPerson(task.appId, task.capabilityId))
      return undefined;
    return this.#isSecond(task) ? 'you' : 'another';
  }

  async #waiting(): Promise<TaskRow[]> {
    const tasks = await this.#ledger.visible(this.#services.session(), (all) =>
      unfinished(all).orderBy('createdAt'),
    );
    return tasks.filter(({ status }) => status === 'needs-approval');
  }

  #runnerOf(task: TaskRow): ApprovalSummary['runner'] {
    if (task.leaseUntil > this.#services.now()) return task.epoch === 1 ? 'original' : 'adopted';
    return this.#worker.canRun(task) ? 'here' : 'none';
  }

  #summarize(task: TaskRow): ApprovalSummary {
    const { id, appId, capabilityId, revision, client } = task;
    return {
      id,
      appId,
      capabilityId,
      taskId: id,
      revision,
      digest: approvalDigestOf(task),
      client,
      requester: task.requester,
      second: this.#secondOf(task),
      paid: task.paid === 1,
      rule: task.rule,
      requestedAt: new Date(task.createdAt).toISOString(),
      expiresAt: new Date(task.expiresAt).toISOString(),
      runner: this.#runnerOf(task),
    };
  }

  async #describe(task: TaskRow): Promise<ApprovalRequest> {
    const before = task.earlierId === null ? undefined : await this.#ledger.find(task.scope, task.earlierId);
    const earlier = before && {
      taskId: before.id,
      outcome: before.outcome ?? before.status,
      updatedAt: new Date(before.updatedAt).toISOString(),
    };
    const facts = await this.#services.store.read((db) =>
      ruleFactsOf({ db, now: this.#services.now() }, task),
    );
    const summary = this.#summarize(task);
    const saved = summary.second && (await this.#services.store.read((db) => savedRow(db, task)))?.values;
    return {
      ...summary,
      ...facts,
      ...(await this.#ledger.prepared(task)),
      earlier,
      ...(saved && { settings: JSON.parse(saved) }),
    };
  }
}

export function assertWaiting({ status, outcome }: TaskRow): void {
  if (status === 'needs-approval') return;
  const state =
    status === 'queued' ? 'approved' : outcome && outcome !== 'success' ? `${status} (${outcome})` : status;
  throw new AppContractError('STALE_PLAN', `This request no longer waits for a decision: it is ${state}.`);
}
