export * from './clause.js';
export type { ConditionName } from './conditions/index.js';
export { isNewConcern } from './new-concern.js';
export { NARROW_CHOICES, type NarrowRule, narrowRuleFor } from './offers.js';
export { type AppLocation, PathReader } from './path-reader.js';
export { covers, isException, matches } from './patterns.js';
export { findProtected, type ProtectedPaths } from './protected-paths.js';
export * from './schema.js';
export type { RecentRun, Situation } from './situation.js';
