export * from './decision.js';
export { Policy, type PolicyOptions, situationOf } from './policy.js';
export { RecentRuns } from './recent-runs.js';
export * from './remember.js';
export { changedPaths, type DefinitionChange, storeSnapshot } from './snapshots.js';
