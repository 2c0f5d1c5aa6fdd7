import { requestCancelled } from './errors.js';

/** Stops waiting once the request is cancelled. The work itself goes on. */
export function unlessCancelled<T>(
  signal: AbortSignal,
  work: Promise<T>,
  error = requestCancelled(),
): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(error);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', cancel));
  });
}
