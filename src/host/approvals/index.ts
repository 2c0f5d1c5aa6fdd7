export { Approvals } from './approvals.js';
export type { ApprovalDecision, ApprovalRequest, ApprovalSummary } from './requests.js';
export { TwoStepApproval } from './two-step.js';
