import { useEffect, useRef, useState } from 'preact/hooks';
import { Coalescer } from '../../sdk/index.js';
import { get } from './api.js';
import { pause } from './clock.js';
import { live } from './live.js';

const READ_INTERVAL_MS = 400; // a busy gateway sends ten events a second

export interface Resource<T> {
  data?: T;
  error?: unknown;
  reload(): void;
}

interface Options<T> {
  /** By default the key is a path of the API. */
  load?(key: string): Promise<T>;
  /** Once this holds, events no longer cause a new read. */
  isFinal?(data: T): boolean;
}

export const READ_ONCE = { isFinal: (): boolean => true };

/** Reads something, and again whenever it may have changed. Without a key it reads nothing. */
export function useResource<T>(key: string | undefined, options: Options<T> = {}): Resource<T> {
  const [result, setResult] = useState<{ key?: string; data?: T; error?: unknown }>({});
  const reload = useRef<() => void>(() => undefined);
  const latest = useRef(options);
  latest.current = options;

  useEffect(() => {
    if (key === undefined) return undefined;
    const run = { stopped: false, begun: false, asked: false, final: false };
    const readOnce = async (): Promise<void> => {
      const { load = get<T>, isFinal } = latest.current;
      try {
        const data = await load(key);
        run.final = isFinal?.(data) ?? false;
        if (!run.stopped) setResult({ key, data });
      } catch (error) {
        if (!run.stopped) setResult((last) => ({ ...(last.key === key && last), key, error }));
      }
    };
    const reads = new Coalescer(async () => {
      if (run.stopped || (run.final && !run.asked)) return;
      run.begun = true;
      run.asked = false;
      await readOnce();
      await pause(READ_INTERVAL_MS);
    });
    const refresh = (): void => {
      if (!run.final && !document.hidden && live.value.connection === 'online') reads.request();
    };
    // A read that is under way may be from before the change that the caller wants to see.
    reload.current = () => {
      run.asked = true;
      reads.request();
    };
    const unsubscribe = live.subscribe(refresh);
    if (!run.begun) reads.request(); // subscribing has called `refresh`, which may have begun the first read
    document.addEventListener('visibilitychange', refresh);
    return () => {
      run.stopped = true;
      unsubscribe();
      document.removeEventListener('visibilitychange', refresh);
    };
  }, [key]);

  return { ...(result.key === key && result), reload: () => reload.current() };
}
