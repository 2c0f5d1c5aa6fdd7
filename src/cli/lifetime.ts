import { gatewayFailure } from '../gateway/index.js';

/** Aborts at the first SIGINT, SIGTERM or SIGHUP, or when the gateway fails, for a clean stop. A second Ctrl-C ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => (stop.signal.aborted && name === 'SIGINT' ? process.exit(130) : stop.abort()));
  }
  aborted(gatewayFailure).then(() => stop.abort());
  return stop.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );
}
