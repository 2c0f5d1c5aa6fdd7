import { AppContractError, type Disposition, messageOf } from '../sdk/errors.js';
import { assertPayload, type JsonObject } from '../sdk/json.js';
import { type AppReply, errorReply } from '../sdk/reply.js';
import { isListing, isPaid, type Prepared } from './app.js';
import { asName, recordCall } from './audit/call-row.js';
import type { CallRequest } from './call-request.js';
import { Dispatcher, type ReadyCall, type Trace } from './dispatcher.js';
import { asTraceparent, outcomeOf } from './observer.js';
import type { Services } from './services.js';
import { assertSameAccount, type Session } from './session.js';
import type { TaskRow } from './store/tables.js';
import { assertSameRequest, withRequestId } from './tasks/admission.js';
import { BUILTINS } from './tasks/builtins.js';
import { cancelled, deniedByRule, gatewayStopping } from './tasks/endings.js';
import { Execution } from './tasks/execution.js';
import { newTaskId, requestKeyOf } from './tasks/keys.js';
import type { Ledger } from './tasks/ledger.js';
import type { Tasks } from './tasks/tasks.js';
import { asRepeat, waitingTaskOf } from './tasks/views.js';
import type { Worker } from './tasks/worker.js';
import { within } from './within.js';

function dispositionOf(reply: AppReply): Disposition {
  if (reply.status === 'error') return reply.error.disposition;
  return reply.status === 'needs-approval' ? 'not_dispatched' : 'unknown_after_dispatch';
}

/** The one path of every call: resolve, policy, validate, prepare, dispatch, record, reply. */
export class Calls {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #tasks: Tasks;
  readonly #dispatcher: Dispatcher;
  readonly #inFlight = new Set<Promise<AppReply>>();

  constructor(services: Services, ledger: Ledger, tasks: Tasks, worker: Worker) {
    this.#services = services;
    this.#ledger = ledger;
    this.#tasks = tasks;
    this.#dispatcher = new Dispatcher(services, ledger, worker);
  }

  /** Never throws: a refusal or a failure is a reply too. */
  async call(session: Session, request: CallRequest): Promise<AppReply> {
    const notes: Trace = { position: 0 };
    const answered = this.#answer(session, request, notes);
    this.#inFlight.add(answered);
    const first = await answered;
    this.#inFlight.delete(answered);
    const { taskId, position, repeated } = notes;
    if (!taskId) return first;
    const waits = first.status === 'needs-approval' && waitingTaskOf(first);
    const reply = waits && request.hold ? await request.hold(first) : first;
    const isUnfinished = reply.runId === taskId && reply.status !== 'success' && reply.status !== 'error';
    if (isUnfinished || request.signal?.aborted)
      await this.#ledger.repeats.answered(taskId, request.caller, position);
    if (!repeated) return reply;
    return asRepeat(reply, await this.#ledger.get(session.scope, taskId).catch(() => repeated));
  }

  /** Stores the calls that still run without a task, so that a shutdown leaves a record of them. */
  async cutOff(): Promise<void> {
    await this.#dispatcher.cutOff();
  }

  get isBusy(): boolean {
    return this.#inFlight.size > 0;
  }

  async drain(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  async #answer(session: Session, request: CallRequest, notes: Trace): Promise<AppReply> {
    const { apps, now, secrets, desk, observer } = this.#services;
    const startedAt = now();
    const parent = asTraceparent(request.traceparent);
    const seen = observer?.({
      kind: 'call',
      appId: apps.find(request.appId)?.id ?? '',
      capabilityId: asName(secrets, request.capabilityId),
      person: session.person,
      parent,
    });
    notes.traceparent = seen?.traceparent ?? parent;
    let reply: AppReply;
    try {
      reply = await this.#route(session, request, notes);
      assertSameAccount(session, dispositionOf(reply), reply.runId);
    } catch (error) {
      // What the dispatcher throws is coded, so any other error came before dispatch.
      const coded =
        error instanceof AppContractError ? error : new AppContractError('PROVIDER_ERROR', messageOf(error));
      reply = secrets.redactAll(errorReply(request.appId, coded));
    }
    recordCall(this.#services, session, request, { reply, startedAt, rule: notes.rule });
    seen?.end({ outcome: outcomeOf(reply), failed: reply.status === 'error', taskId: reply.runId });
    return reply.status === 'needs-approval' ? desk.withReviewUrl(reply) : reply;
  }

  async #route(session: Session, request: CallRequest, notes: Trace): Promise<AppReply> {
    const { apps, policy, rules, contextFor } = this.#services;
    const { appId, capabilityId, parameters, caller, signal, onProgress, ask } = request;
    this.#assertAccepting();
    apps.getFor(session, appId, caller);
    assertPayload(parameters, 'The parameters');
    const builtin = BUILTINS.get(capabilityId);
    if (builtin) {
      return builtin.run(parameters, {
        session,
        caller,
        appId,
        signal,
        onProgress,
        ask,
        delivered: request.delivered,
        tasks: this.#tasks,
        ledger: this.#ledger,
      });
    }
    const earlier = await this.#findEarlier(session, request, parameters, notes);
    const denial = policy.denial(appId, capabilityId);
    notes.rule = denial?.rule;
    if (earlier) {
      this.#tasks.assertReadable(earlier);
      notes.taskId = earlier.id;
      // Reading it again settles a task whose time has run out.
      return this.#dispatcher.follow(session, await this.#ledger.get(session.scope, earlier.id), request);
    }
    if (denial) throw deniedByRule(denial.rule);
    let target = await apps.resolve(appId, capabilityId, request);
    let decision = await rules.decide(session.scope, target, caller);
    if (decision.remembered) {
      // It stands in for an approval, so it gets the same look at the definition as it is now.
      target = await apps.resolve(appId, capabilityId, { caller, internal: request.internal, fresh: true });
      decision = await rules.decide(session.scope, target, caller);
    }
    notes.rule = decision.remembered ? `remembered ${decision.rule}` : decision.rule;

    const execution = new Execution(newTaskId());
    execution.onProgress = onProgress;
    execution.traceparent = notes.traceparent;
    execution.tieTo(signal);
    try {
      const context = await contextFor(target.app, session, caller, execution);
      return await this.#prepareAndDispatch({
        session,
        request,
        parameters,
        target,
        decision,
        execution,
        context,
        notes,
      });
    } finally {
      execution.tieTo(undefined);
    }
  }

  async #prepareAndDispatch(call: Omit<ReadyCall, 'prepared'>): Promise<AppReply> {
    const { request, parameters, target, decision, execution, context } = call;
    const {
      secrets,
      timing: { deadlineMs },
    } = this.#services;
    let prepared: Prepared | undefined;
    try {
      prepared = await within(
        deadlineMs,
        target.capability.prepare(parameters, context, { typed: request.typed ?? false }),
      );
    } catch (error) {
      throw beforeDispatch(error);
    }
    if (request.signal?.aborted) throw cancelled({ dispatched: false, paid: false });
    if (
      prepared &&
      (decision.permission === 'ask' || isPaid(target.capability.risk)) &&
      secrets.credentials.redactAll(prepared.payload) !== prepared.payload
    ) {
      throw new AppContractError(
        'INVALID_CREDENTIAL',
        'The payload holds a saved credential, and would be stored and shown. The app must read it in run.',
      );
    }
    if (prepared) return this.#dispatcher.dispatch({ ...call, prepared });
    const tooSlow = new AppContractError(
      'EXPIRED',
      `The app was still preparing the call after ${deadlineMs / 1000} s. Nothing was run.`,
    );
    execution.abort(tooSlow);
    throw tooSlow;
  }

  /** The stored task that this call means: by its `requestId`, or as a repeat of the caller's latest call. */
  async #findEarlier(
    { scope }: Session,
    { appId, capabilityId, caller, requestId, tie, internal }: CallRequest,
    parameters: JsonObject,
    notes: Trace,
  ): Promise<TaskRow | undefined> {
    const { apps } = this.#services;
    const { repeats } = this.#ledger;
    const requestKey = (): string => requestKeyOf(scope, appId, capabilityId, parameters);
    const isSame = (task: TaskRow): boolean =>
      requestId === undefined && task.requestKey === requestKey() && apps.hasSame(task, caller);
    // Listing resources is discovery, which comes between no call and its repeat.
    const asDiscovery = internal && isListing(capabilityId);
    notes.position = repeats.arrive(caller, asDiscovery);
    if (!tie) notes.repeated = await repeats.take(scope, caller, notes.position, isSame, asDiscovery);
    if (requestId === undefined) return notes.repeated;
    if (!/^[^\p{C}]{1,200}$/u.test(requestId))
      throw new AppContractError('INVALID_PARAMETERS', 'A requestId is 1 to 200 printable characters.');
    const [task] = await this.#ledger.select(scope, (tasks) => withRequestId(tasks, appId, requestId));
    if (task)
      assertSameRequest(
        task,
        requestKey(),
        task.project === (caller.project ?? null) || apps.hasSame(task, caller),
      );
    return task;
  }

  #assertAccepting(): void {
    const { closing, audit } = this.#services;
    if (closing.aborted) throw gatewayStopping();
    if (audit.isFull) {
      const message =
        "Calls cannot be recorded, so none is run. The gateway's log says what is wrong with the store.";
      throw new AppContractError('STORE_UNAVAILABLE', message, { retryable: true });
    }
  }
}

function beforeDispatch(error: unknown): unknown {
  if (!(error instanceof AppContractError) || error.disposition === 'not_dispatched') return error;
  return new AppContractError(error.code, error.message, { ...error, disposition: 'not_dispatched' });
}
