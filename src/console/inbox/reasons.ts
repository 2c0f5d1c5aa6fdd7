import type { ApprovalSummary, ASK_AHEAD_ID } from '../../host/index.js';

const ASKS_AHEAD: typeof ASK_AHEAD_ID = 'rules.allow';

const REASONS = new Map([
  ['daily budget spent', 'Its daily budget is spent'],
  ['repeats an unknown outcome', 'It repeats a call whose outcome is unknown'],
  ['mode manual', 'No rule allows it (manual mode)'],
  ['mode auto', 'No rule allows it (auto mode)'],
  ['mode full', 'It asks even in full mode'],
]);

/** Approving it stores a rule, where any other approval runs one call. */
export const isForGood = ({ capabilityId }: ApprovalSummary): boolean => capabilityId === ASKS_AHEAD;

export const mayApprove = ({ second }: ApprovalSummary): boolean => second !== 'another';

export const whyItAsks = ({ rule }: ApprovalSummary): string =>
  REASONS.get(rule) ?? `The rule ${rule} says to ask`;
