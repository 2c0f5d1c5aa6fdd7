import type { AppContext } from '../sdk/create-app.js';
import type { HostedApp, RunContext } from './app.js';
import type { Desk } from './approvals/desk.js';
import type { AuditBatch } from './audit/writing.js';
import type { Caller } from './caller.js';
import type { Observer } from './observer.js';
import type { Policy } from './policy.js';
import type { Registry } from './registry.js';
import type { Rules } from './rules/rules.js';
import type { Secrets } from './secrets.js';
import type { ScopeSource, Session } from './session.js';
import type { Store } from './store/store.js';
import type { Attendants } from './tasks/attendants.js';

export interface Timing {
  /** How long a request waits for a person. */
  approvalMs: number;
  /** How long a dispatched call may run. */
  deadlineMs: number;
  /** How long a caller is kept waiting before it is told `processing`. */
  holdMs: number;
  /** How long a silent process keeps its tasks. */
  leaseMs: number;
  /** How long a shutdown waits for running calls. */
  drainMs: number;
}

export const DEFAULT_TIMING: Timing = {
  approvalMs: 60 * 60_000,
  deadlineMs: 20 * 60_000,
  holdMs: 45_000, // some clients give up on a call at 60 s
  leaseMs: 10_000,
  drainMs: 30_000,
};

/** The part of an app's context that belongs to one call. */
export type CallControls = Pick<AppContext, 'signal' | 'progress' | 'task' | 'traceparent'>;

/** What the parts of the host share. */
export interface Services {
  store: Store;
  apps: Registry;
  policy: Policy;
  rules: Rules;
  desk: Desk;
  attendants: Attendants;
  audit: AuditBatch;
  observer?: Observer;
  secrets: Secrets;
  timing: Timing;
  dailyImageBudget: number;
  /** Aborted when the host begins to close. */
  closing: AbortSignal;
  currentScope: ScopeSource;
  /** Throws unless an account is signed in. */
  session(): Session;
  now(): number;
  log(message: string): void;
  contextFor(app: HostedApp, session: Session, caller: Caller, controls: CallControls): Promise<RunContext>;
}
