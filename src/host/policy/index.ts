export * from './decision.js';
export { matches } from './patterns.js';
export { Policy } from './policy.js';
export * from './remember.js';
export { type DefinitionChange, storeSnapshot } from './snapshots.js';
export { type StoredRule, StoredRules } from './stored-rules.js';
