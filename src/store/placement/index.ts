export { type Bucket, probe } from './bucket.js';
export * from './placement.js';
