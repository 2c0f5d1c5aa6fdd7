export type { HostedApp, MountOptions } from './app.js';
export type { ApprovalDecision, ApprovalRequest, ApprovalSummary } from './approvals/approvals.js';
export type { AppApprovalTarget, ApplicationProvider } from './apps/provider-app.js';
export type { HostOptions } from './assemble.js';
export type { CallOptions } from './calls.js';
export { digestOf } from './digest.js';
export { ApplicationHost, type AppSummary, type OfferedCapability } from './host.js';
export type { AppImageProvider, ImageJob } from './images/provider.js';
export type { ApprovalMode, Permission } from './policy.js';
