import type { Context } from './inputs.js';

const AT_ONCE = 8; // keeps Node's four file threads busy, and leaves other calls their turn

/**
 * Maps files a few at a time, and reports progress if given a `message`. After a failure it starts no more
 * and waits for those under way, so that the caller can clean up.
 */
export async function mapFiles<Item, Result>(
  items: readonly Item[],
  { signal, progress }: Context,
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
  message?: string,
): Promise<Result[]> {
  const failure = new AbortController();
  const stopped = AbortSignal.any([signal, failure.signal]);
  const queue = items.entries();
  const results = new Array<Result>(items.length);
  let completed = 0;
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) {
      stopped.throwIfAborted();
      results[index] = await work(item, stopped);
      if (message) progress({ completed: ++completed, total: items.length, message });
    }
  };
  await Promise.all(
    Array.from({ length: AT_ONCE }, () => drain().catch((error: unknown) => failure.abort(error))),
  );
  stopped.throwIfAborted();
  return results;
}
