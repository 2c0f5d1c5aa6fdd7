import { AppContractError, type Disposition, messageOf } from '../sdk/errors.js';
import { assertJsonObject } from '../sdk/json.js';
import { type AppReply, errorReply } from '../sdk/reply.js';
import { isPaid, type Prepared } from './app.js';
import { asName, recordCall } from './audit/call-row.js';
import type { CallRequest } from './call-request.js';
import { Dispatcher, type ReadyCall } from './dispatcher.js';
import { asTraceparent, outcomeOf } from './observer.js';
import type { Services } from './services.js';
import { assertSameAccount, type Session } from './session.js';
import { BUILTINS } from './tasks/builtins.js';
import { cancelled, deniedByRule, gatewayStopping } from './tasks/endings.js';
import { Execution } from './tasks/execution.js';
import { newTaskId } from './tasks/keys.js';
import type { Ledger } from './tasks/ledger.js';
import { findNamed, findRun } from './tasks/repeats.js';
import type { Tasks } from './tasks/tasks.js';
import type { Worker } from './tasks/worker.js';
import { within } from './within.js';

/** What is learnt of a call on its way. */
interface Notes {
  rule?: string;
  traceparent?: string;
}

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
    const answered = this.#answer(session, request);
    this.#inFlight.add(answered);
    const reply = await answered;
    this.#inFlight.delete(answered);
    return reply;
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

  async #answer(session: Session, request: CallRequest): Promise<AppReply> {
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
    const notes: Notes = { traceparent: seen?.traceparent ?? parent };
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

  async #route(session: Session, request: CallRequest, notes: Notes): Promise<AppReply> {
    const { apps, policy, rules, contextFor } = this.#services;
    const { appId, capabilityId, parameters, requestId, signal, onProgress, ask } = request;
    this.#assertAccepting();
    apps.assertWithinReach(session, appId);
    assertJsonObject(parameters, 'The parameters');
    const builtin = BUILTINS.get(capabilityId);
    if (builtin) {
      apps.get(appId);
      return builtin.run(parameters, {
        session,
        appId,
        signal,
        onProgress,
        ask,
        whenSent: request.whenSent,
        tasks: this.#tasks,
        ledger: this.#ledger,
      });
    }
    const named =
      requestId === undefined
        ? undefined
        : await findNamed(this.#ledger, session, request, parameters, requestId);
    if (named) return this.#dispatcher.follow(session, named, request);

    const denial = apps.find(appId) && policy.denial(appId, capabilityId);
    notes.rule = denial?.rule;
    if (denial) throw deniedByRule(denial.rule);
    let target = await apps.resolve(appId, capabilityId, request);
    let decision = await rules.decide(session.scope, target);
    if (decision.remembered) {
      // It stands in for an approval, so it gets the same look at the definition as it is now.
      target = await apps.resolve(appId, capabilityId, { internal: request.internal, fresh: true });
      decision = await rules.decide(session.scope, target);
    }
    notes.rule = decision.remembered ? `remembered ${decision.rule}` : decision.rule;

    const execution = new Execution(newTaskId());
    execution.onProgress = onProgress;
    execution.traceparent = notes.traceparent;
    execution.tieTo(signal);
    try {
      const context = await contextFor(target.app, session, execution);
      return await this.#prepareAndDispatch({
        session,
        request,
        parameters,
        target,
        decision,
        execution,
        context,
      });
    } finally {
      execution.tieTo(undefined);
    }
  }

  async #prepareAndDispatch(call: Omit<ReadyCall, 'prepared'>): Promise<AppReply> {
    const { session, request, parameters, target, decision, execution, context } = call;
    const {
      secrets,
      now,
      timing: { deadlineMs },
    } = this.#services;
    let prepared: Prepared | undefined;
    try {
      prepared = await within(
        deadlineMs,
        target.capability.prepare(parameters, context, { typed: request.typed ?? false }),
      );
    } catch (error) {
      // The refusal may be due to an earlier run of this very call, whose reply the caller still lacks.
      const earlier =
        decision.permission === 'ask' &&
        !request.requestId &&
        !request.tie &&
        (await findRun(this.#ledger, session, target, parameters, now));
      if (earlier) return this.#dispatcher.follow(session, earlier, request);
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
