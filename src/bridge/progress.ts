import type { AppProgress } from '../sdk/index.js';

const FREE_REPORTS = 50;
const QUIET_MS = 20; // an app may report every one of 10,000 files

export interface Notification {
  method: string;
  params: Record<string, unknown>;
}

/** Relays progress to a client that asked for it. MCP wants each value above the last. */
export function progressRelay(
  progressToken: unknown,
  notify: (notification: Notification) => void,
): ((progress: AppProgress) => void) | undefined {
  if (typeof progressToken !== 'string' && typeof progressToken !== 'number') return undefined;
  let sent = -1;
  let reports = 0;
  let sentAt = -Infinity;
  return ({ completed, total, message }) => {
    const tooSoon = ++reports > FREE_REPORTS && performance.now() - sentAt < QUIET_MS && completed !== total;
    if (completed <= sent || tooSoon) return;
    sent = completed;
    sentAt = performance.now();
    notify({
      method: 'notifications/progress',
      params: { progressToken, progress: completed, total, message },
    });
  };
}
