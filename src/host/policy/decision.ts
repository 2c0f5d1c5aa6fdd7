/** The mildest first. With `ask-another`, the approver must be someone other than the requester. */
export const RULE_VALUES = ['allow', 'ask', 'ask-another', 'deny'] as const;
export const APPROVAL_MODES = ['manual', 'auto', 'full'] as const;

export type RuleValue = (typeof RULE_VALUES)[number];
export type Permission = Exclude<RuleValue, 'ask-another'>;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** Why a call asks. Under `rules`, these are all the `ask` patterns that no `allow` has beaten. */
export type AskReason =
  | { by: 'mode'; mode: ApprovalMode }
  | { by: 'rules'; patterns: string[] }
  | { by: 'second-person' | 'budget' | 'unknown-outcome' };

declare const decided: unique symbol;

// `rule` is a label for people and for the audit trail. No code reads a meaning from it.

/** Only `Policy` makes one, so that only its word lets a call run unasked. */
export type Allowed = { permission: 'allow'; rule: string; remembered: boolean; readonly [decided]: true };
export type Asks = { permission: 'ask'; rule: string; reason: AskReason };
export type Denied = { permission: 'deny'; rule: string };
export type Decision = Allowed | Asks | Denied;
