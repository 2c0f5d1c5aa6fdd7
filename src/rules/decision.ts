import type { Cause, Miss } from './clause.js';
import type { Clause, RuleValue } from './schema.js';

export const APPROVAL_MODES = ['manual', 'auto', 'full'] as const;

/**
 * What policy knows of a capability when no rule names it. A `passive` one reads resources or prompts. A `foreign` one
 * is an MCP server's tool. A `grant` stores a lasting permission, so it always asks.
 */
export type Risk =
  'passive' | 'plain' | 'claims-read-only' | 'foreign' | 'paid' | 'confirm' | 'paid-confirm' | 'grant';

export type Permission = Exclude<RuleValue, 'ask-another'>;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** A rule, or one of its clauses. */
export interface RuleName {
  pattern: string;
  /** Absent for the string form. */
  clause?: Clause;
  /** Set for a remembered decision: who made it. */
  approver?: string;
}

/** A rule that names the capability, and did not decide. Only an `allow` can be outranked, or too wide for `requiresConfirmation`. */
export interface NearMiss extends RuleName {
  value: RuleValue;
  miss: Miss | { why: 'outranked' | 'needs-exact-pattern' };
}

/**
 * Why a call asks. Under `rules`, these are all the plain `ask` patterns that no `allow` has beaten. Nothing beats a
 * `clause`, or lifts the question from a call that names a `protected` path.
 */
export type AskReason = (
  | { by: 'mode'; mode: ApprovalMode }
  | { by: 'rules'; patterns: string[] }
  | ({ by: 'clause' | 'second-person'; pattern?: string } & Cause)
  | { by: 'protected'; argument: string }
  | { by: 'budget' | 'unknown-outcome' }
) & { nearMisses?: NearMiss[] };

declare const decided: unique symbol;

// `rule` is a label for people and for the audit trail. No code reads a meaning from it.

/** Only `Policy` makes one, so that only its word lets a call run unasked. */
export type Allowed = {
  permission: 'allow';
  rule: string;
  remembered: boolean;
  approver?: string;
  readonly [decided]: true;
};
export type Asks = { permission: 'ask'; rule: string; reason: AskReason };
export type Denied = { permission: 'deny'; rule: string; cause?: Cause };
export type Decision = Allowed | Asks | Denied;

export interface Explanation {
  decision: Decision;
  /** The clause that made it, if its rule has any. */
  clause?: Clause;
  nearMisses: NearMiss[];
}

/** Whether an `allow` could keep such a call from asking. */
export const mayBeLifted = ({ by }: AskReason): boolean => by === 'mode' || by === 'rules';
