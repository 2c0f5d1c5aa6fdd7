import { savedRow } from '../configuration/saved.js';
import { ruleFactsOf } from '../rules/remember.js';
import type { Services } from '../services.js';
import type { TaskRow } from '../store/tables.js';
import { approvalDigestOf } from '../tasks/keys.js';
import type { Ledger } from '../tasks/ledger.js';
import { undecidedBefore } from '../tasks/order.js';
import type { Worker } from '../tasks/worker.js';
import type { ApprovalRequest, ApprovalSummary } from './requests.js';

/** A task that asked, as the current person sees it from this process. It changes nothing. */
export class RequestViews {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #worker: Worker;

  constructor(services: Services, ledger: Ledger, worker: Worker) {
    this.#services = services;
    this.#ledger = ledger;
    this.#worker = worker;
  }

  isSecond({ requester }: TaskRow): boolean {
    const { person } = this.#services.session();
    return person !== undefined && requester !== null && person !== requester;
  }

  /** A rule that was added since the request counts too. */
  secondOf(task: TaskRow): ApprovalSummary['second'] {
    if (!task.needsSecond && !this.#services.policy.secondPerson(task.appId, task.capabilityId))
      return undefined;
    return this.isSecond(task) ? 'you' : 'another';
  }

  runnerOf(task: TaskRow): ApprovalSummary['runner'] {
    if (task.leaseUntil > this.#services.now()) return task.epoch === 1 ? 'original' : 'adopted';
    return this.#worker.canRun(task) ? 'here' : 'none';
  }

  summarize(task: TaskRow): ApprovalSummary {
    const { id, appId, capabilityId, revision, callerId, callerKind, client, project } = task;
    const runner = this.runnerOf(task);
    return {
      id,
      appId,
      capabilityId,
      taskId: id,
      revision,
      digest: approvalDigestOf(task),
      callerId,
      callerKind,
      client,
      project,
      requester: task.requester,
      second: this.secondOf(task),
      paid: task.paid === 1,
      rule: task.rule,
      requestedAt: new Date(task.createdAt).toISOString(),
      expiresAt: new Date(task.expiresAt).toISOString(),
      runner,
      freshProcess: task.dedicated === 1 && runner !== 'original',
      ...(task.waitsAgain !== null && { waitsAgain: JSON.parse(task.waitsAgain) }),
    };
  }

  async describe(task: TaskRow): Promise<ApprovalRequest> {
    const before = task.earlierId === null ? undefined : await this.#ledger.find(task.scope, task.earlierId);
    const earlier = before && {
      taskId: before.id,
      outcome: before.outcome ?? before.status,
      updatedAt: new Date(before.updatedAt).toISOString(),
    };
    const facts = await this.#services.store.read((db) =>
      ruleFactsOf({ db, now: this.#services.now() }, task),
    );
    const summary = this.summarize(task);
    const overtakes = await this.#services.store.read((db) => undecidedBefore(db, task));
    const showsSettings = summary.second !== undefined || summary.waitsAgain?.reason === 'settings-changed';
    const saved = showsSettings && (await this.#services.store.read((db) => savedRow(db, task)))?.values;
    return {
      ...summary,
      ...facts,
      ...(await this.#ledger.prepared(task)),
      earlier,
      ...(overtakes.length > 0 && { overtakes }),
      ...(saved && { settings: JSON.parse(saved) }),
    };
  }
}
