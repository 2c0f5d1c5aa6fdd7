import { isRecord, MAX_DEPTH, messageOf, nestsDeeperThan, parseJson } from '../sdk/index.js';

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const SERVER_ERROR = -32000;
export const TOO_LARGE = 'A message is limited to 8 MiB. Send less at a time.';

export type RequestId = string | number | null;

export interface RpcError {
  jsonrpc: '2.0';
  id: RequestId;
  error: { code: number; message: string; data?: object };
}

export function rpcError(code: number, message: string, id: RequestId = null, data?: object): RpcError {
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

export function idOf(message: unknown): RequestId {
  return isRecord(message) && (typeof message.id === 'string' || typeof message.id === 'number')
    ? message.id
    : null;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A tool's arguments are left to the host, whose refusal reaches the model as a reply. */
function nestsTooDeep(message: unknown): boolean {
  const isCall = isRecord(message) && message.method === 'tools/call' && isRecord(message.params);
  return nestsDeeperThan(
    MAX_DEPTH,
    isCall ? { ...message, params: { ...(message.params as object), arguments: 0 } } : message,
  );
}

export function parseMessage(bytes: Uint8Array): { message: unknown } | { refusal: RpcError } {
  let message: unknown;
  try {
    message = parseJson(utf8.decode(bytes));
  } catch (error) {
    // The parser's own message may quote the input.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    const where = position ? ` at ${position}` : '';
    return { refusal: rpcError(PARSE_ERROR, `The message is not valid JSON in UTF-8${where}.`) };
  }
  if (!nestsTooDeep(message)) return { message };
  return { refusal: rpcError(INVALID_REQUEST, `Nesting is limited to ${MAX_DEPTH} levels.`, idOf(message)) };
}
