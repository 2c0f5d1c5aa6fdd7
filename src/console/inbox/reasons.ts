import type { ApprovalSummary, ASK_AHEAD_ID } from '../../host/index.js';

const ASKS_AHEAD: typeof ASK_AHEAD_ID = 'rules.allow';

/** Approving it stores a rule, where any other approval runs one call. */
export const storesRule = ({ capabilityId }: ApprovalSummary): boolean => capabilityId === ASKS_AHEAD;

export const mayApprove = ({ second }: ApprovalSummary): boolean => second !== 'another';

export function whyItAsks({ reason, rule }: ApprovalSummary): string {
  switch (reason?.by) {
    case 'budget':
      return 'Its daily budget is spent';
    case 'unknown-outcome':
      return 'It repeats a call whose outcome is unknown';
    case 'mode':
      return reason.mode === 'full' ? 'It asks even in full mode' : `No rule allows it (${reason.mode} mode)`;
    case 'rules':
      return reason.patterns.length > 0 ? `The rule ${rule} says to ask` : 'This kind of request always asks';
    case 'second-person':
      return `The rule ${rule} says to ask`;
    case undefined:
      return rule; // a request that was stored without a reason has only this label
  }
}
