import { AppContractError, messageOf } from '../sdk/errors.js';
import type { JsonObject } from '../sdk/json.js';
import type { AppReply } from '../sdk/reply.js';
import { isPaid, type RunResult } from './app.js';
import type { CallRequest } from './call-request.js';
import type { Decision } from './policy.js';
import type { Services } from './services.js';
import { assertSameAccount, type Session } from './session.js';
import type { TaskRow } from './store/tables.js';
import { type Admission, admit, insertTask } from './tasks/admission.js';
import { type Run, runCapability } from './tasks/execution.js';
import { requestKeyOf } from './tasks/keys.js';
import type { Ledger } from './tasks/ledger.js';
import { unfinishedReply } from './tasks/views.js';
import type { Worker } from './tasks/worker.js';
import { within } from './within.js';

/** What is learnt of a call on its way. */
export interface Trace {
  /** Its place in the order of arrival. */
  position: number;
  rule?: string;
  traceparent?: string;
  /** The stored task that answers it. */
  taskId?: string;
  /** That task, as it was when this call was taken for its repeat. */
  repeated?: TaskRow;
}

/** A call that is prepared and not denied. */
export interface ReadyCall extends Run {
  request: CallRequest;
  parameters: JsonObject;
  decision: Decision;
  notes: Trace;
}

function admissionOf({
  session: { scope, person: requester },
  request,
  parameters,
  execution,
  ...call
}: ReadyCall): Admission {
  const { appId, capabilityId, requestId, caller, tie } = request;
  const { target, prepared, decision } = call;
  const requestKey = requestKeyOf(scope, appId, capabilityId, parameters);
  return {
    id: execution.task.id,
    scope,
    target,
    prepared,
    decision,
    requestKey,
    requestId,
    caller,
    position: call.notes.position,
    requester,
    tie,
    traceparent: execution.traceparent,
  };
}

const replacedMeanwhile = (): AppContractError =>
  new AppContractError(
    'STALE_PLAN',
    'The app changed while this call was prepared, so nothing was run. Ask again.',
  );

/** Takes a ready call to its provider: at once, or by way of a stored task. */
export class Dispatcher {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #worker: Worker;
  readonly #unstored = new Map<ReadyCall, Promise<RunResult>>();

  constructor(services: Services, ledger: Ledger, worker: Worker) {
    this.#services = services;
    this.#ledger = ledger;
    this.#worker = worker;
  }

  async dispatch(call: ReadyCall): Promise<AppReply> {
    const { request, target, decision } = call;
    const { risk, declaration } = target.capability;
    const asks = decision.permission === 'ask';
    const isStored = asks || isPaid(risk) || declaration.requiresTask || request.requestId;
    return isStored ? this.#store(call) : this.#runAtOnce(call);
  }

  /** Waits for a task's result, unless a person has yet to decide. */
  async follow(
    session: Session,
    task: TaskRow,
    { signal, onProgress, ask, holdMs, delivered }: Partial<CallRequest>,
  ): Promise<AppReply> {
    if (task.status === 'needs-approval') return unfinishedReply(task);
    const wait = { ms: holdMs ?? this.#services.timing.holdMs, signal, onProgress, ask };
    const decided = ({ status }: TaskRow): boolean => status !== 'queued' && status !== 'running';
    try {
      const current = await this.#ledger.wait(task, wait, decided);
      return await (session.changed()
        ? this.#ledger.reply(current)
        : this.#ledger.collect(current, { signal, delivered }));
    } catch (cause) {
      const message = `${messageOf(cause)} The call may have run: read it later with gatehouse.task.`;
      throw new AppContractError('STORE_UNAVAILABLE', message, {
        disposition: 'unknown_after_dispatch',
        runId: task.id,
        cause,
      });
    }
  }

  async cutOff(): Promise<void> {
    const calls = [...this.#unstored];
    this.#unstored.clear();
    await Promise.all(calls.map(([call, running]) => this.#promote(call, running)));
  }

  async #store(call: ReadyCall): Promise<AppReply> {
    const { session, target, execution } = call;
    const { apps, timing, dailyImageBudget } = this.#services;
    execution.tieTo(undefined);
    const task = await this.#ledger.transact((tx) => {
      assertSameAccount(session);
      // A reload withdraws what waits, but misses a request that was still being prepared.
      if (call.decision.permission === 'ask' && apps.find(target.app.id) !== target.app)
        throw replacedMeanwhile();
      return admit(tx, admissionOf(call), {
        lease: this.#worker.lease(tx.now),
        approvalMs: timing.approvalMs,
        dailyBudget: dailyImageBudget,
      });
    });
    call.notes.taskId = task.id;
    this.#ledger.repeats.continueAfter(task);
    if (task.id === execution.task.id && task.status === 'running') {
      call.request.onDispatch?.();
      this.#worker.running.follow(task, execution, runCapability(call, this.#services));
    }
    this.#worker.wake();
    return this.follow(session, task, call.request);
  }

  async #runAtOnce(call: ReadyCall): Promise<AppReply> {
    const { session, request, target, execution } = call;
    const { timing, attendants } = this.#services;
    assertSameAccount(session);
    request.onDispatch?.();
    const running = runCapability(call, this.#services);
    this.#unstored.set(call, running);
    const early = await attendants.attend(execution.task.id, request.ask, () =>
      within(timing.holdMs, running),
    );
    const stillOurs = this.#unstored.delete(call);
    const task = early || !stillOurs ? undefined : await this.#promote(call, running);
    if (task) return unfinishedReply(task);
    const { artifacts: _artifacts, ...result } = await running;
    return { appId: target.app.id, ...result };
  }

  /** Stores a call that has outlasted the wait. Without a store, the caller simply waits on. */
  async #promote(call: ReadyCall, running: Promise<RunResult>): Promise<TaskRow | undefined> {
    const { timing, log } = this.#services;
    try {
      const task = await this.#ledger.transact((tx) =>
        insertTask(tx, admissionOf(call), {
          lease: this.#worker.lease(tx.now),
          approvalMs: timing.approvalMs,
        }),
      );
      call.notes.taskId = task.id;
      call.execution.tieTo(undefined);
      this.#worker.running.follow(task, call.execution, running, timing.holdMs);
      this.#worker.wake();
      return task;
    } catch (error) {
      log(messageOf(error));
      return undefined;
    }
  }
}
