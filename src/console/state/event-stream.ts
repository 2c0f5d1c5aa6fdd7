import { parseJson } from '../../sdk/index.js';
import type { ConsoleEvent } from '../../server/index.js';
import { request } from './api.js';

const SILENCE_MS = 20_000; // four heartbeats: a tunnel can die without closing

/** Reads one connection until it ends, and throws if it breaks or falls silent. */
export async function readEvents(stop: AbortSignal, onEvent: (event: ConsoleEvent) => void): Promise<void> {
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
