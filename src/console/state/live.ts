import type { ApprovalSummary } from '../../host/index.js';
import { namedAccount } from './account.js';
import { Cell } from './cell.js';
import { pause } from './clock.js';
import { readEvents } from './event-stream.js';
import { token } from './session.js';

const NAME = 'gatehouse.events';
const RETRY_MS = 1000;

export interface Live {
  connection: 'connecting' | 'online' | 'offline';
  /** Missing until the first event. */
  waiting?: ApprovalSummary[];
}

/** Set anew whenever anything in the gateway may have changed. */
export const live = new Cell<Live>({ connection: 'connecting' });

async function keepReading(stop: AbortSignal, publish: (state: Live) => void): Promise<void> {
  while (!stop.aborted) {
    // However the stream ends, the person sees "offline" and the next round tries again.
    await readEvents(stop, ({ waiting }) => publish({ connection: 'online', waiting })).catch(
      () => undefined,
    );
    if (stop.aborted) return;
    if (live.value.connection !== 'offline') publish({ ...live.value, connection: 'offline' });
    await pause(RETRY_MS);
  }
}

/** A browser allows six connections to an origin, so one tab reads the stream and tells the others. */
function shareReading(stop: AbortSignal): void {
  // Only among tabs that would be sent the same.
  const name = `${NAME} ${token.value} ${namedAccount.value ?? ''}`;
  const channel = new BroadcastChannel(name);
  let isReader = false;
  channel.onmessage = ({ data }: MessageEvent<Live | 'hello'>) => {
    if (data !== 'hello') live.set(data);
    else if (isReader) channel.postMessage(live.value);
  };
  channel.postMessage('hello');
  stop.addEventListener('abort', () => channel.close());
  const read = (): Promise<void> => {
    isReader = true;
    return keepReading(stop, (state) => {
      live.set(state);
      channel.postMessage(state);
    });
  };
  navigator.locks
    .request(name, { signal: stop }, read)
    .catch(() => keepReading(stop, (state) => live.set(state)));
}

let reading: AbortController | undefined;

export function stopEvents(): void {
  reading?.abort();
  live.set({ connection: 'connecting' });
}

export function followEvents(): void {
  const restart = (): void => {
    stopEvents();
    if (!token.value) return;
    reading = new AbortController();
    if ('locks' in navigator && 'BroadcastChannel' in window) shareReading(reading.signal);
    else keepReading(reading.signal, (state) => live.set(state));
  };
  token.watch(restart);
  restart();
}
