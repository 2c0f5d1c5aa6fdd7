import { codeOf, messageOf } from '../../../sdk/errors.js';
import type { MiniAppLogger } from '../../../sdk/miniapp.js';
import type { MiniAppAgentClient } from '../../../sdk/miniapp-agent.js';
import { busy, unavailable } from '../agent/errors.js';
import { invalidArguments } from '../errors.js';
import { asError, type Channel } from './channel.js';

const MAX_OBSERVERS = 4;

interface Options {
  signal?: AbortSignal;
  onEvent?(event: unknown): unknown;
}

function assertJson(input: unknown): void {
  try {
    JSON.stringify(input);
  } catch {
    throw asError(invalidArguments('The input must be JSON, with no cycle or BigInt in it.').wire);
  }
}

export function agentClient(channel: Channel, logger: MiniAppLogger): MiniAppAgentClient {
  const observers = new Set<Options>();

  async function request<T>(name: string, input: unknown, options?: Options): Promise<T> {
    assertJson(input);
    // A listener that throws must not take the app down in the middle of a turn.
    async function onEvent(event: unknown): Promise<void> {
      try {
        await options?.onEvent?.(event);
      } catch (error) {
        logger.error(`The onEvent of agent.${name} threw: ${messageOf(error)}`);
      }
    }
    try {
      const params = { input, listens: typeof options?.onEvent === 'function' };
      return await channel.request<T>(`agent.${name}`, params, { signal: options?.signal, onEvent });
    } catch (error) {
      throw codeOf(error) === 'SERVICE_RESTARTED' ? asError(unavailable(messageOf(error)).wire) : error;
    }
  }

  /** The gateway keeps the same limit, but cannot tell it from a full budget. */
  async function observe(target: unknown, options?: Options): Promise<void> {
    if (typeof options?.onEvent !== 'function')
      throw asError(invalidArguments('Give observe an onEvent function.').wire);
    if (observers.size >= MAX_OBSERVERS)
      throw asError(busy('observer_limit', `This app has ${MAX_OBSERVERS} observers. End one first.`).wire);
    const observer = { ...options };
    observers.add(observer);
    await request('observe', target, observer).finally(() => observers.delete(observer));
  }

  return {
    run: (input, options) => request('run', input, options),
    answer: (input, options) => request('answer', input, options),
    reply: (input) => request('reply', input),
    models: () => request('models', {}),
    agents: () => request('agents', {}),
    create: (input) => request('create', input ?? {}),
    sessions: () => request('sessions', {}),
    session: (sessionId) => request('session', { sessionId }),
    observe,
  };
}
