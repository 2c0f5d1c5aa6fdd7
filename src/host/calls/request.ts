import type { CallOutcome, PendingCall } from '../../sdk/index.js';
import { type Caller, embedderCaller } from '../callers/index.js';
import type { Waiter } from '../tasks/index.js';

export interface CallOptions extends Waiter {
  /** The same id gives the same task, however often it is sent. */
  requestId?: string;
  /** Who asks, as an edge knows it. */
  caller?: Caller;
  /** In place of `caller`: a name for the approver and the audit trail. Calls under one name are one caller's. */
  client?: string;
  /** Keeps the request open while a person decides, and gives the outcome that it ends with. */
  hold?: (waiting: PendingCall) => Promise<CallOutcome>;
  /** How long to wait for a stored task's result before replying `processing`. */
  holdMs?: number;
  /** The caller's W3C trace context. It goes on to the provider. */
  traceparent?: string;
}

export interface CallRequest extends Omit<CallOptions, 'client'> {
  caller: Caller;
  appId: string;
  capabilityId: string;
  parameters: unknown;
  /** A person typed it as a command. */
  typed?: boolean;
  /** It may name what only the host and an app's own code may call. */
  internal?: boolean;
  /** Set for a call that an app makes and follows itself. If not `mayAsk`, a call that would ask is refused. */
  tied?: { approvalMs: number; mayAsk: boolean };
  onDispatch?(): void;
}

/** Takes each option by name, so that no caller can pass what only the host may set, such as `internal`. */
export function requestFor(
  appId: string,
  capabilityId: string,
  parameters: unknown,
  options: CallOptions,
): CallRequest {
  const { requestId, signal, onProgress, ask, delivered, hold, holdMs, traceparent } = options;
  const caller = options.caller ?? embedderCaller(options.client);
  return {
    appId,
    capabilityId,
    parameters,
    caller,
    requestId,
    signal,
    onProgress,
    ask,
    delivered,
    hold,
    holdMs,
    traceparent,
  };
}
