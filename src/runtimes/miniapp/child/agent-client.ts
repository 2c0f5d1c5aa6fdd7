import { type MiniAppAgentClient, type MiniAppLogger, messageOf } from '../../../sdk/index.js';
import { invalidArguments } from '../errors.js';
import { asError, type Channel } from './channel.js';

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
    const params = { input, listens: typeof options?.onEvent === 'function' };
    return channel.request<T>(`agent.${name}`, params, { signal: options?.signal, onEvent });
  }

  async function observe(target: unknown, options?: Options): Promise<void> {
    if (typeof options?.onEvent !== 'function')
      throw asError(invalidArguments('Give observe an onEvent function.').wire);
    await request('observe', target, options);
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
