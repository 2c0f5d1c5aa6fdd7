import type { Cause } from './clause.js';

// A review that gave one of these reasons may have kept another one out of sight.
const OVERRIDING = ['protected', 'second-person', 'unknown-outcome'];

/** Whether a call now asks because of an argument, and was reviewed for another kind of reason, which `askedBy` holds as JSON. */
export function isNewConcern(
  { by, argument, after }: { by: string } & Cause,
  askedBy: string | null,
): boolean {
  const isByArgument = by === 'protected' || (by === 'clause' && argument !== undefined && !after);
  return isByArgument && ![by, ...OVERRIDING].includes(JSON.parse(askedBy ?? '{}').by);
}
