export { Policy, type PolicyOptions, situationOf } from './policy.js';
export * from './remember.js';
export { type DefinitionChange, storeSnapshot } from './snapshots.js';
