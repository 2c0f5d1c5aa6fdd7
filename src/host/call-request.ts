import type { AppCommandReply, AppReply } from '../sdk/reply.js';
import type { AppProgress } from '../sdk/tasks.js';
import type { Ask } from './app.js';
import { type Caller, embedderCaller } from './caller.js';
import type { Tie } from './tasks/admission.js';
import type { Delivered } from './tasks/repeats.js';

export interface CallOptions {
  /** The same id gives the same task, however often it is sent. */
  requestId?: string;
  /** Who asks, as an edge knows it. */
  caller?: Caller;
  /** In place of `caller`: a name for the approver and the audit trail. Calls under one name are one caller's. */
  client?: string;
  /** Ends the wait. It also stops a call that is not stored as a task. */
  signal?: AbortSignal;
  onProgress?: (progress: AppProgress) => void;
  /** Shows an app's own question to the person, while this caller waits. */
  ask?: Ask;
  /** A task's reply counts as uncollected again if this says that it was lost. */
  delivered?: Delivered;
  /** Keeps the request open while a person decides, and gives the reply that it ends with. */
  hold?: (waiting: AppCommandReply) => Promise<AppReply>;
  /** How long to wait for a stored task's result before replying `processing`. */
  holdMs?: number;
  /** The caller's W3C trace context. It goes on to the provider. */
  traceparent?: string;
}

export const callerIn = ({ caller, client }: CallOptions): Caller => caller ?? embedderCaller(client);

export interface CallRequest extends Omit<CallOptions, 'client'> {
  caller: Caller;
  appId: string;
  capabilityId: string;
  parameters: unknown;
  /** A person typed it as a command. */
  typed?: boolean;
  /** The app's own code calls a service of the host. */
  internal?: boolean;
  tie?: Tie;
  onDispatch?(): void;
}
