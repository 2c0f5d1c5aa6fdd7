import { AppContractError } from '../../sdk/errors.js';
import type { AppReply } from '../../sdk/reply.js';
import { storeRule } from '../rules/remember.js';
import type { Services } from '../services.js';
import type { TaskRow, TaskStatus } from '../store/tables.js';
import { readUntil } from '../store/until.js';
import { changedSinceReview, denied, notSeconded } from '../tasks/endings.js';
import { approvalDigestOf } from '../tasks/keys.js';
import { type Ledger, lockTask, type TaskWait, tasksOf, unfinished } from '../tasks/ledger.js';
import { abandon, approve, voidTicket } from '../tasks/transitions.js';
import type { Worker } from '../tasks/worker.js';
import { RequestViews } from './request-views.js';
import {
  type ApprovalDecision,
  type ApprovalRequest,
  type ApprovalSummary,
  assertWaiting,
} from './requests.js';

/** The requests that wait for a person, and that person's decisions. Never hand this to an agent. */
export class Approvals {
  /** The user has chosen to take a client's answer to a form for their decision. */
  readonly inClient: boolean;
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #worker: Worker;
  readonly #views: RequestViews;

  constructor(services: Services, ledger: Ledger, worker: Worker, inClient: boolean) {
    this.inClient = inClient;
    this.#services = services;
    this.#ledger = ledger;
    this.#worker = worker;
    this.#views = new RequestViews(services, ledger, worker);
  }

  /** The oldest first, without their payloads. */
  async summaries(): Promise<ApprovalSummary[]> {
    return (await this.#waiting()).map((task) => this.#views.summarize(task));
  }

  /** The oldest first. */
  async list(): Promise<ApprovalRequest[]> {
    return Promise.all((await this.#waiting()).map((task) => this.#views.describe(task)));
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
    return this.#views.describe(task);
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
        const cause =
          this.#views.summarize(task).waitsAgain?.reason === 'earlier-failed'
            ? 'An earlier call of the same caller did not succeed, so nothing was approved.'
            : 'That digest is not the one of this request.';
        throw new AppContractError('STALE_PLAN', `${cause} Review it again.`);
      }
      if (decision === 'deny' && remember) {
        throw new AppContractError(
          'INVALID_PARAMETERS',
          'Only an approval can be remembered. To deny for good, add a rule to the config.',
        );
      }
      if (decision === 'deny') return abandon(tx, task, denied(reason), approver);
      if (this.#views.secondOf(task) === 'another') throw notSeconded();
      if (remember) await storeRule(tx, task, remember, approver);
      return approve(tx, task, approver, null, this.#views.isSecond(task));
    });
    if (decided.owner === this.#worker.id) this.#worker.wake();
    else if (decision === 'approve') this.#worker.adoptOrphans(id);
    return this.#views.summarize(decided);
  }

  /** Follows an approved request. Its reply stays there for the agent to collect. */
  async outcome(
    id: string,
    wait: TaskWait,
  ): Promise<{ reply: AppReply; status: TaskStatus } & Pick<ApprovalSummary, 'runner' | 'waitsAgain'>> {
    const stuck = (task: TaskRow): boolean =>
      task.status === 'queued' && this.#views.runnerOf(task) === 'none';
    const task = await this.#ledger.wait(
      await this.#find(id),
      wait,
      (current) => stuck(current) || (current.status !== 'queued' && current.status !== 'running'),
    );
    const { runner, waitsAgain } = this.#views.summarize(task);
    return { reply: await this.#ledger.reply(task), status: task.status, runner, waitsAgain };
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
        .orderBy('position', 'desc') // voiding a ticket changes the tasks that were asked after it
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
        const ours = task.owner === this.#worker.id || this.#views.runnerOf(task) === 'here';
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

  async #waiting(): Promise<TaskRow[]> {
    const tasks = await this.#ledger.visible(this.#services.session(), (all) =>
      unfinished(all).orderBy('position'),
    );
    return tasks.filter(({ status }) => status === 'needs-approval');
  }
}
