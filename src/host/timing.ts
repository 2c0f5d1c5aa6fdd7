export interface Timing {
  /** How long a request waits for a person. */
  approvalMs: number;
  /** How long a dispatched call may run. */
  deadlineMs: number;
  /** How long a caller is kept waiting before it is told `processing`. */
  holdMs: number;
  /** How long a silent process keeps its tasks. */
  leaseMs: number;
  /** How long a shutdown waits for running calls. */
  drainMs: number;
}

export const DEFAULT_TIMING: Timing = {
  approvalMs: 60 * 60_000,
  deadlineMs: 20 * 60_000,
  holdMs: 45_000, // some clients give up on a call at 60 s
  leaseMs: 10_000,
  drainMs: 30_000,
};
