import type { Store } from './store.js';

const RECHECK_MS = 1000; // a lease or a ticket runs out without any write

interface WaitOptions {
  ms: number;
  signals?: (AbortSignal | undefined)[];
}

/** Reads again after each change to the store, until `done`, the time is up or a signal aborts. */
export async function readUntil<T>(
  store: Store,
  read: () => Promise<T>,
  done: (value: T) => boolean,
  { ms, signals = [] }: WaitOptions,
): Promise<T> {
  const deadline = performance.now() + ms;
  let wake = (): void => undefined;
  const onChange = (): void => wake();
  const unwatch = store.watch(onChange);
  for (const signal of signals) signal?.addEventListener('abort', onChange);
  try {
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const value = await read();
      const left = deadline - performance.now();
      if (done(value) || left <= 0 || signals.some((signal) => signal?.aborted)) return value;
      const timer = setTimeout(onChange, Math.min(left, RECHECK_MS));
      await changed;
      clearTimeout(timer);
    }
  } finally {
    unwatch();
    for (const signal of signals) signal?.removeEventListener('abort', onChange);
  }
}
