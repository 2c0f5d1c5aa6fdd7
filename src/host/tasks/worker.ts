import { randomUUID } from 'node:crypto';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import { callerOf } from '../caller.js';
import type { Services } from '../services.js';
import { assertSameAccount, type Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { Adoption } from './adoption.js';
import { takeCensus } from './census.js';
import { Execution, runCapability } from './execution.js';
import { type Ledger, lockTask, unfinished } from './ledger.js';
import { RunningTasks } from './running.js';
import { spend } from './spend.js';
import { abandon, type Lease } from './transitions.js';

const RENEWALS_PER_LEASE = 4;
const PATROL_MS = 1000;

/** This process as an owner of tasks: it keeps their leases, adopts orphans, and runs what is approved. */
export class Worker {
  readonly id = randomUUID();
  readonly running: RunningTasks;
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #starting = new Map<string, Promise<unknown>>();
  readonly #adoption: Adoption;
  /** The servers that were started for adopted tasks: the key of each gone caller's processes, by its id. */
  readonly #freshProcesses = new Map<string, string>();
  #timer?: NodeJS.Timeout;
  #unwatch?: () => void;
  #renewedAt = 0;
  #round?: Promise<void>;
  #roundWanted = false;
  #lastProblem?: string;
  #everWoke = false;
  #stopped = false;

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
    this.running = new RunningTasks(services, ledger);
    this.#adoption = new Adoption(services, ledger, this);
  }

  lease(now: number): Lease {
    return { owner: this.id, leaseUntil: now + this.#services.timing.leaseMs };
  }

  /** Takes over this task, or any, when its owner is gone and this process has the same app. */
  adoptOrphans(taskId?: string): void {
    this.#adoption.want(taskId);
    this.wake();
  }

  /** It owns no task, and looks for none. */
  get isAtRest(): boolean {
    return this.#timer === undefined;
  }

  canRun(task: TaskRow): boolean {
    return this.#services.apps.hasSame(task, callerOf(task));
  }

  /** Looks at the store now, and for as long as it has tasks. Calls that come during a round make one more round. */
  readonly wake = (): void => {
    if (this.#stopped) return;
    const patrolMs = Math.min(PATROL_MS, this.#services.timing.leaseMs / RENEWALS_PER_LEASE);
    this.#timer ??= setInterval(this.wake, patrolMs).unref();
    this.#everWoke = true;
    this.#roundWanted = true;
    this.#round ??= this.#patrol();
  };

  /** Spends a task's ticket and runs it. Resolves, once it is dispatched, with whether this caller did that. */
  async start(starter: Session, seen: TaskRow): Promise<boolean> {
    const { apps, policy, contextFor } = this.#services;
    const session = { ...starter, person: seen.requester ?? undefined };
    const caller = callerOf(seen);
    if (caller.processKey && seen.epoch > 1) this.#freshProcesses.set(caller.id, caller.processKey);
    const target = await apps.resolve(seen.appId, seen.capabilityId, { caller, internal: true, fresh: true });
    const prepared = {
      ...(await this.#ledger.prepared(seen)),
      attachments: await this.#ledger.attachments(seen),
    };
    const execution = new Execution(seen.id, seen.revision);
    execution.traceparent = seen.traceparent ?? undefined;
    const context = await contextFor(target.app, session, caller, execution);
    const decision = policy.decide(target.app.id, target.capability);
    const task = await this.#ledger.transact((tx) => {
      assertSameAccount(session);
      return spend(tx, { seen, target, prepared, decision, lease: this.lease(tx.now) });
    });
    if (!task) return false;
    this.running.follow(
      task,
      execution,
      runCapability({ session, target, prepared, execution, context }, this.#services),
    );
    this.wake();
    return true;
  }

  async drain(): Promise<void> {
    await this.#round;
    await Promise.all(this.#starting.values());
    await this.running.finished();
  }

  /** Gives up every lease, so that another process need not wait for them to lapse. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    this.#unwatch?.();
    this.running.giveUp();
    await this.#round;
    if (this.#everWoke) await this.#setLeases(0);
  }

  async #patrol(): Promise<void> {
    while (this.#roundWanted && !this.#stopped) {
      this.#roundWanted = false;
      try {
        await this.#inspect();
        this.#lastProblem = undefined;
      } catch (error) {
        if (messageOf(error) !== this.#lastProblem) this.#services.log(messageOf(error));
        this.#lastProblem = messageOf(error);
      }
    }
    this.#round = undefined;
  }

  async #inspect(): Promise<void> {
    const { store, now, timing, currentScope, closing } = this.#services;
    const { owned, approved, overdue, lapsed } = await store.read((db) =>
      takeCensus(db, this.id, now(), store.account?.scope),
    );
    if (owned > 0 && Math.abs(now() - this.#renewedAt) >= timing.leaseMs / RENEWALS_PER_LEASE) {
      this.#renewedAt = now();
      await this.#setLeases(this.lease(now()).leaseUntil);
    }
    this.#watchStore(owned > 0 || this.running.size > 0);
    await this.running.abortCancelled();
    if (closing.aborted || !currentScope()) return;
    const session = this.#services.session();
    if (this.#adoption.isDue(lapsed) && (await this.#adoption.adoptLapsed(session))) this.#roundWanted = true;
    if (this.#freshProcesses.size > 0) await this.#releaseFreshProcesses(session);
    if (owned === 0) return this.#restIfIdle();
    if (overdue > 0) await this.#ledger.select(session.scope, unfinished); // reading settles them
    if (approved > 0) await this.#startApproved(session);
  }

  async #startApproved(session: Session): Promise<void> {
    const approved = await this.#ledger.select(session.scope, (tasks) =>
      unfinished(tasks)
        .where('owner', '=', this.id)
        .where('status', '=', 'queued')
        .where('ticketHash', 'is', null)
        .where('ticketExpiresAt', 'is not', null),
    );
    for (const task of approved.filter(({ id }) => !this.#starting.has(id))) {
      const starting = this.start(session, task).catch((error) => this.#failToStart(task, error));
      this.#starting.set(
        task.id,
        starting.finally(() => this.#starting.delete(task.id)),
      );
    }
  }

  /** A gone caller's servers are kept for its other requests, and stop once it has none left. */
  async #releaseFreshProcesses({ scope }: Session): Promise<void> {
    const { apps, log } = this.#services;
    for (const [callerId, processKey] of this.#freshProcesses) {
      const left = await this.#ledger.select(scope, (tasks) =>
        unfinished(tasks).where('callerId', '=', callerId).limit(1),
      );
      if (left.length > 0) continue;
      this.#freshProcesses.delete(callerId);
      for (const app of apps.list())
        app.instances?.release(processKey).catch((error) => log(messageOf(error)));
    }
  }

  /** Of many accounts, only those with tasks here cost a query. */
  #restIfIdle(): void {
    if (this.#adoption.isLooking || this.running.size > 0 || this.#roundWanted) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** An idle process does not poll. */
  #watchStore(wanted: boolean): void {
    if (wanted && !this.#stopped) {
      this.#unwatch ??= this.#services.store.watch(this.wake);
    } else {
      this.#unwatch?.();
      this.#unwatch = undefined;
    }
  }

  /** If a commit's answer was lost, a task may be marked as running that nobody runs. Its lease must lapse. */
  async #setLeases(leaseUntil: number): Promise<void> {
    await this.#services.store.write(
      (db) =>
        db
          .updateTable('tasks')
          .set({ leaseUntil })
          .where('endedAt', 'is', null)
          .where('owner', '=', this.id)
          .where((task) => task('status', '!=', 'running').or('id', 'in', ['', ...this.running.ids]))
          .execute(),
      { quiet: true },
    );
  }

  async #failToStart(seen: TaskRow, error: unknown): Promise<void> {
    const { secrets, log } = this.#services;
    const code = error instanceof AppContractError ? error.code : 'APP_UNAVAILABLE';
    // These pass, and the ticket lasts until the next round or its expiry.
    if (code === 'STORE_UNAVAILABLE' || code === 'SESSION_CHANGED') return log(messageOf(error));
    const failure = new AppContractError(
      code,
      secrets.redact(`The approved call could not start. ${messageOf(error)}`),
    );
    await this.#ledger
      .transact(async (tx) => {
        const task = await lockTask(tx, seen.scope, seen.id);
        if (task.status === 'queued' && task.epoch === seen.epoch) await abandon(tx, task, failure);
      })
      .catch((cause) => log(messageOf(cause)));
  }
}
