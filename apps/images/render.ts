import { fork } from 'node:child_process';
import { once } from 'node:events';
import { AppContractError } from 'gatehouse-mcp';
import type { Drawing, RenderAnswer } from './drawing.js';

const RENDER_MS = 20_000;
const AT_ONCE = 2;

const turns: Promise<unknown>[] = Array(AT_ONCE).fill(Promise.resolve());

/** In a process of its own, because a filter can take hours or gigabytes, and native code cannot be interrupted. */
async function renderApart(drawing: Drawing, signal: AbortSignal): Promise<Uint8Array> {
  signal.throwIfAborted();
  const script = new URL('renderer.js', import.meta.resolve('gatehouse-mcp'));
  const renderer = fork(script, {
    serialization: 'advanced',
    stdio: 'ignore',
    execArgv: [],
    timeout: RENDER_MS,
    killSignal: 'SIGKILL',
    signal,
  });
  renderer.send(drawing);
  const [answer]: (RenderAnswer | undefined)[] = await Promise.race([
    once(renderer, 'message'),
    once(renderer, 'close').then(() => []),
  ]);
  renderer.kill();
  if (answer && 'png' in answer) return answer.png;
  if (answer) throw new AppContractError('INVALID_PARAMETERS', answer.refusal);
  throw new AppContractError(
    'LIMIT_EXCEEDED',
    `The SVG could not be drawn within ${RENDER_MS / 1000} s and the memory at hand. Use fewer filters, or a smaller size.`,
  );
}

export function render(drawing: Drawing, signal: AbortSignal): Promise<Uint8Array> {
  const rendered = Promise.resolve(turns.shift()).then(() => renderApart(drawing, signal));
  turns.push(rendered.catch(() => undefined));
  return rendered;
}
