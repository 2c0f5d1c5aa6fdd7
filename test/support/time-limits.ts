import { renameSync } from 'node:fs';
import { fixture } from './sandbox.js';

/** A sandbox whose `serve` has the usual time limits, but for those last given to `limit`. */
export function withTimeLimits(box) {
  // By a rename, so that the gateway never reads half a file.
  const limit = (limits) => renameSync(box.write('limits.next', limits), box.path('limits.json'));
  limit({});
  return { ...box, limit, serve: (...args) => box.serveFrom(fixture('short-limits.mjs'), ...args) };
}
