import type { CallOutcome } from '../../sdk/index.js';
import type { RunResult } from '../apps/index.js';

/** A `call` lasts from a request to its reply, and a `run` from dispatch to the provider's result. */
export interface Step {
  kind: 'call' | 'run';
  /** Empty unless the host has such an app. */
  appId: string;
  capabilityId: string;
  person?: string;
  /** The `traceparent` of whatever caused it. */
  parent?: string;
}

interface Observation {
  /** For the steps that this one causes. */
  traceparent?: string;
  end(ending: { outcome: string; failed: boolean; taskId?: string }): void;
}

/** Watches calls for metrics, traces or logs. It is never shown parameters or results. */
export type Observer = (step: Step) => Observation;

export const outcomeOf = (result: RunResult | CallOutcome): string =>
  result.status === 'error' ? result.error.code : result.status;

/** Nobody approves what goes along with a call, so nothing but these digits does. */
export function asTraceparent(value: unknown): string | undefined {
  return typeof value === 'string' && /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/.test(value)
    ? value
    : undefined;
}
