import type { PageImageTask } from '../sdk/index.js';
import { AppSdkError } from './errors.js';
import type { Port } from './port.js';

const POLL_MS = 2000;
const WATCH_MS = 80 * 60_000; // an hour for the approval, and the deadline of a call
const ENDED = ['completed', 'failed', 'cancelled', 'unknown'];

export interface WatchOptions {
  onError?(error: AppSdkError): void;
  timeoutMs?: number;
}

/** Polls a task, and calls back when it has changed. Returns a function that stops polling, not the task. */
export function watchTask(
  port: Port,
  id: string,
  onChange: (task: PageImageTask) => void,
  { onError, timeoutMs = WATCH_MS }: WatchOptions = {},
): () => void {
  const deadline = Date.now() + timeoutMs;
  let stopped = false;
  let seen = '';
  const isOver = (): boolean => stopped || port.closed.aborted;

  async function poll(): Promise<void> {
    if (isOver()) return;
    const task = await port.send('images.getTask', { id }).catch((error: AppSdkError) => error);
    if (isOver()) return;
    const goesOn = task instanceof AppSdkError ? task.retryable : !ENDED.includes(task.status);
    if (goesOn && Date.now() < deadline) setTimeout(poll, POLL_MS);
    else if (goesOn)
      onError?.(
        new AppSdkError({
          code: 'EXPIRED',
          message: 'The task is still not done. Look at it later.',
          action: 'query-task',
        }),
      );
    if (task instanceof AppSdkError) return goesOn ? undefined : onError?.(task);
    const before = seen;
    seen = JSON.stringify(task);
    if (seen !== before) onChange(task);
  }

  poll();
  return () => {
    stopped = true;
  };
}
