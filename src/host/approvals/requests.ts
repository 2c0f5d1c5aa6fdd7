import { AppContractError } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { Prepared } from '../app.js';
import type { Remember, RuleFacts } from '../rules/remember.js';
import type { TaskRow } from '../store/tables.js';

export interface ApprovalSummary {
  id: string;
  appId: string;
  capabilityId: string;
  taskId: string;
  revision: number;
  digest: string;
  client: string | null;
  /** The person behind the caller's token. */
  requester: string | null;
  /** Set where only someone other than the requester may approve: whether the reader is such a person. */
  second?: 'you' | 'another';
  paid: boolean;
  /** Why it asks: a rule's pattern, the mode, or the budget. */
  rule: string;
  requestedAt: string;
  expiresAt: string;
  /**
   * Who would run it: the process that took the call, one that adopted it since, this one because the
   * owner is gone, or nobody.
   */
  runner: 'original' | 'adopted' | 'here' | 'none';
}

export interface ApprovalRequest extends ApprovalSummary, RuleFacts {
  payload: JsonObject;
  /** For a second person: what the account has saved of the app's configuration. */
  settings?: JsonObject;
  subject?: Prepared['subject'];
  /** The last time that this same call was asked for. */
  earlier?: { taskId: string; outcome: string; updatedAt: string };
}

export interface ApprovalDecision {
  decision: 'approve' | 'deny';
  /** The digest of the request that the person saw. */
  digest: string;
  approver: string;
  reason?: string;
  remember?: Remember;
}

export function assertWaiting({ status, outcome }: TaskRow): void {
  if (status === 'needs-approval') return;
  const state =
    status === 'queued' ? 'approved' : outcome && outcome !== 'success' ? `${status} (${outcome})` : status;
  throw new AppContractError('STALE_PLAN', `This request no longer waits for a decision: it is ${state}.`);
}
