import { isDeepStrictEqual } from 'node:util';
import type { AppCapability } from '../sdk/contract.js';
import { AppContractError } from '../sdk/errors.js';
import { type AppReply, errorReply } from '../sdk/reply.js';
import type { OfferedCapability } from './apps/summaries.js';
import type { HostParts } from './assemble.js';
import type { CallRequest } from './call-request.js';
import type { Caller } from './caller.js';
import type { Session } from './session.js';
import { waitingTaskOf } from './tasks/views.js';

interface Delegated
  extends Pick<CallRequest, 'appId' | 'capabilityId' | 'parameters' | 'internal' | 'caller'> {
  /** The schema that the caller saw. If the capability has another by now, the reply is `STALE_PLAN`. */
  inputSchema?: AppCapability['inputSchema'];
  /** How long a person has to decide. */
  approvalMs: number;
  /** Withdraws the request, or cancels the call. */
  signal: AbortSignal;
  onPhase?(phase: 'asking' | 'dispatched'): void;
}

/** Calls that one app makes to another. Each belongs to its caller alone, and ends when that gives up. */
export class Delegation {
  readonly #parts: HostParts;

  constructor(parts: HostParts) {
    this.#parts = parts;
  }

  /** One of the host's services as this app would call it, with what policy says of that. */
  async service(appId: string, capabilityId: string, caller: Caller): Promise<OfferedCapability> {
    const { apps, rules } = this.#parts.services;
    const target = await apps.resolve(appId, capabilityId, { caller, internal: true });
    const { declaration, risk } = target.capability;
    return {
      ...declaration,
      risk,
      permission: (await rules.decide(this.#session().scope, target, caller)).permission,
    };
  }

  /** Follows a call to its end. The reply is `APPROVAL_REQUIRED` at once if it would ask, and nobody is there. */
  async call({ approvalMs, onPhase, inputSchema, ...request }: Delegated): Promise<AppReply> {
    const { calls, ledger, services } = this.#parts;
    const { signal } = request;
    if (inputSchema && (await this.#hasChanged(request, inputSchema)))
      return errorReply(request.appId, new AppContractError('STALE_PLAN', 'The tool has changed.'));
    const session = this.#session();
    const tie = {
      approvalMs: Math.min(approvalMs, services.timing.approvalMs),
      mayAsk: await services.desk.isReachable(),
    };
    const onDispatch = (): void => onPhase?.('dispatched');
    const reply = await calls.call(session, { ...request, tie, onDispatch });
    const id = waitingTaskOf(reply) ?? (reply.status === 'processing' ? reply.runId : undefined);
    let task = id === undefined ? undefined : await ledger.find(session.scope, id);
    if (!task) return reply;
    if (reply.status === 'needs-approval') {
      onPhase?.('asking');
      task = await ledger.wait(
        task,
        { ms: tie.approvalMs + services.timing.holdMs, signal },
        ({ dispatchedAt, endedAt }) => (dispatchedAt ?? endedAt) !== null,
      );
      if (task.dispatchedAt !== null) onDispatch();
    }
    task = await ledger.wait(task, { ms: services.timing.deadlineMs, signal });
    return ledger.collect(await ledger.cancel(task));
  }

  /** Asks the running app, since what is remembered of a stopped one may be out of date. */
  async #hasChanged(
    { appId, capabilityId, caller }: CallRequest,
    seen: AppCapability['inputSchema'],
  ): Promise<boolean> {
    return this.#parts.services.apps.resolve(appId, capabilityId, { caller }).then(
      ({ capability }) => !isDeepStrictEqual(capability.declaration.inputSchema, seen),
      () => false, // the call itself will say what is wrong
    );
  }

  #session(): Session {
    return this.#parts.services.session();
  }
}
