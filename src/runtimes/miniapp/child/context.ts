import {
  type HostConnectorCallOptions,
  type HostConnectorClient,
  isRecord,
  type JsonObject,
  type MiniAppContext,
  type MiniAppLogger,
  type MiniAppLogLevel,
  type MiniAppToolClient,
} from '../../../sdk/index.js';
import { invalidArguments } from '../errors.js';
import type { Setup } from '../protocol.js';
import { agentClient } from './agent-client.js';
import { asError, type Channel } from './channel.js';

const MESSAGE_UNITS = 4096;
const MAX_KEYS = 64;
const KEY_UNITS = 128;
const NOT_JSON = 'The arguments must be a JSON object, with no function, undefined, NaN or cycle in it.';

function loggerOf(channel: Channel): MiniAppLogger {
  const at = (level: MiniAppLogLevel) => (message: string, fields?: JsonObject) => {
    if (channel.isCongested) return; // a flood is dropped, not queued
    const keys = Object.keys(fields ?? {})
      .slice(0, MAX_KEYS)
      .map((key) => key.slice(0, KEY_UNITS));
    channel.send({ type: 'log', level, message: String(message).slice(0, MESSAGE_UNITS), keys });
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** `JSON.stringify` would drop or change these in silence, and the tool would get other arguments than were meant. */
function isExact(input: unknown): boolean {
  try {
    JSON.stringify(input, (_key, value) => {
      const lost =
        ['undefined', 'function', 'symbol'].includes(typeof value) ||
        (typeof value === 'number' && !Number.isFinite(value));
      if (lost) throw new TypeError(NOT_JSON);
      return value;
    });
    return isRecord(input);
  } catch {
    return false;
  }
}

function toolClients(channel: Channel): { tool: MiniAppToolClient; hostConnector: HostConnectorClient } {
  const request = <T>(method: string, params: object, options?: HostConnectorCallOptions): Promise<T> =>
    isExact(params)
      ? channel.request(method, params, { signal: options?.signal })
      : Promise.reject(asError(invalidArguments(NOT_JSON).wire));
  return {
    tool: {
      list: (options) => request('tool.list', {}, options),
      call: (name, input, options) => request('tool.call', { name, input }, options),
      request: (names, options) => request('tool.request', { names }, options),
    },
    hostConnector: {
      list: (options) => request('connector.list', {}, options),
      call: (toolRef, input, options) => request('connector.call', { toolRef, input }, options),
    },
  };
}

export function createContext(setup: Setup, channel: Channel, signal: AbortSignal): MiniAppContext {
  const { pluginId, pluginRoot, dataDir, port, clients, capabilities } = setup;
  const { tool, hostConnector } = toolClients(channel);
  return Object.freeze({
    pluginId,
    pluginRoot,
    dataDir,
    listen: Object.freeze({ host: '127.0.0.1', port } as const),
    signal,
    logger: loggerOf(channel),
    capabilities: { has: (name: string) => capabilities.includes(name) },
    ...(clients.includes('tool') && { tool }),
    ...(clients.includes('connector') && { hostConnector }),
    ...(clients.includes('agent') && { agent: agentClient(channel, loggerOf(channel)) }),
  });
}
