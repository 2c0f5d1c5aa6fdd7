import type { AppProgress } from '../sdk/tasks.js';
import type { Ask } from './app.js';
import type { Tie } from './tasks/admission.js';
import type { WhenSent } from './tasks/collection.js';

export interface CallOptions {
  /** The same id gives the same task, however often it is sent. */
  requestId?: string;
  /** Who asks, as the approver and the audit trail will see it. */
  client?: string;
  /** Ends the wait. It also stops a call that is not stored as a task. */
  signal?: AbortSignal;
  onProgress?: (progress: AppProgress) => void;
  /** Shows an app's own question to the person, while this caller waits. */
  ask?: Ask;
  /** A task's reply counts as collected only once this says that it was sent. */
  whenSent?: WhenSent;
  /** How long to wait for a stored task's result before replying `processing`. */
  holdMs?: number;
  /** The caller's W3C trace context. It goes on to the provider. */
  traceparent?: string;
}

export interface CallRequest extends CallOptions {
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
