import { effect, signal, untracked } from '@preact/signals';
import type { ApprovalSummary } from '../../host/index.js';
import { parseJson } from '../../sdk/index.js';
import type { ConsoleEvent } from '../../server/index.js';
import { accountRefusal, namedAccount } from './account.js';
import { request } from './api.js';
import { pause } from './clock.js';
import { token } from './session.js';

const SILENCE_MS = 20_000; // four heartbeats: a tunnel can die without closing

/** Reads one connection until it ends, and throws if it breaks or falls silent. */
async function readEvents(stop: AbortSignal, onEvent: (event: ConsoleEvent) => void): Promise<void> {
  const silence = new AbortController();
  const startWatch = (): number => window.setTimeout(() => silence.abort(), SILENCE_MS);
  let watch = startWatch();
  try {
    const { body } = await request('/events', { signal: AbortSignal.any([stop, silence.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = '';
    for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      clearTimeout(watch);
      watch = startWatch();
      const lines = (unfinished + chunk.value).split('\n');
      unfinished = lines.pop() ?? '';
      const newest = lines.at(-1); // each line holds the whole state
      if (newest) onEvent(parseJson(newest));
    }
  } finally {
    clearTimeout(watch);
  }
}

const NAME = 'gatehouse.events';
const RETRY_MS = 1000;

export interface Live {
  connection: 'connecting' | 'online' | 'offline';
  /** Missing until the first event. */
  waiting?: ApprovalSummary[];
}

/** Set anew whenever anything in the gateway may have changed. */
export const live = signal<Live>({ connection: 'connecting' });

async function keepReading(stop: AbortSignal, otherTabs?: BroadcastChannel): Promise<void> {
  const publish = (state: Live): void => {
    live.value = state;
    otherTabs?.postMessage(state);
  };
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
  // Only tabs with the same token and account get the same events.
  const name = `${NAME} ${token.value} ${namedAccount.value ?? ''}`;
  const channel = new BroadcastChannel(name);
  let isReader = false;
  channel.onmessage = ({ data }: MessageEvent<Live | 'hello'>) => {
    if (data !== 'hello') live.value = data;
    else if (isReader) channel.postMessage(live.value);
  };
  channel.postMessage('hello');
  stop.addEventListener('abort', () => channel.close());
  const read = (): Promise<void> => {
    isReader = true;
    return keepReading(stop, channel);
  };
  navigator.locks.request(name, { signal: stop }, read).catch(() => keepReading(stop));
}

/** Reads the event stream while there is a token, and starts again when the token changes. */
export function followEvents(): void {
  effect(() => {
    live.value = { connection: 'connecting' };
    if (!token.value || accountRefusal.value !== undefined) return undefined;
    const stop = new AbortController();
    const canShare = 'locks' in navigator && 'BroadcastChannel' in window;
    untracked(() => (canShare ? shareReading : keepReading)(stop.signal));
    return () => stop.abort();
  });
}
