export { Metrics } from './metrics/index.js';
export type { Traces } from './traces/index.js';
