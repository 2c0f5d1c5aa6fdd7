import {
  type JSONRPCMessage,
  PROTOCOL_VERSION_META_KEY,
  ProtocolErrorCode,
} from '@modelcontextprotocol/client';
import { isJsonObject, type JsonObject, type JsonValue, rounded, stringifyJson } from '../../sdk/index.js';
import { NO_ANSWER, syntheticError } from './transport.js';
import { validResult } from './valid-results.js';

const CANCELLED_MS = 30_000; // for that long, a cancelled request may still be answered
const RESPONSE_FIELDS = ['jsonrpc', 'id', 'result', 'error'];

// Many servers answer our notification after the handshake with an error that has no id, and work well after that.
const SENT_AFTER_HANDSHAKE = /\/list$|^ping$/;

export type RequestId = string | number;

const isId = (id: unknown): id is RequestId => typeof id === 'string' || typeof id === 'number';

function errorOf(error: JsonValue): { code: number; message: string; data?: JsonValue } {
  const { code, message, data } = isJsonObject(error) ? error : { message: error };
  return {
    code: Number.isSafeInteger(code) ? Number(code) : ProtocolErrorCode.InternalError,
    message: typeof message === 'string' && message ? message : stringifyJson(message ?? error),
    ...(data != null && { data }),
  };
}

function requestOf({ id, method, params }: JsonObject): JSONRPCMessage {
  const given = isJsonObject(params) && Object.entries(params).filter(([, value]) => value !== null);
  // The SDK would refuse the whole message for an exact number, such as a progress of 0.10000000000000001.
  return rounded({
    jsonrpc: '2.0',
    ...(isId(id) && { id }),
    method,
    ...(given && { params: Object.fromEntries(given) }),
  }) as JSONRPCMessage;
}

/**
 * Reads what one server sends, on any transport. The SDK drops a message that is not quite valid, and its request would
 * wait for good, so here every answer becomes a valid result or an error.
 */
export class MessageReader {
  readonly #open = new Map<string, { id: RequestId; method: string; isModern: boolean }>();

  /** To be told of each message that goes to the server. */
  sent(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    const { method, params } = message;
    if (method === 'notifications/cancelled')
      setTimeout(() => this.forget(String(params?.requestId)), CANCELLED_MS).unref();
    if (!('id' in message) || method === 'subscriptions/listen') return;
    const isModern = params?._meta !== undefined && PROTOCOL_VERSION_META_KEY in params._meta;
    this.#open.set(String(message.id), { id: message.id, method, isModern });
  }

  /** For a request that can no longer be answered. */
  forget(id: RequestId): void {
    this.#open.delete(String(id));
  }

  /** Gives nothing for what is no message, such as a log line. `answered` is the request whose HTTP response this came in. */
  read(value: JsonValue | undefined, answered?: () => RequestId | undefined): JSONRPCMessage | undefined {
    if (!isJsonObject(value)) return undefined;
    if (!('jsonrpc' in value) && !Object.keys(value).every((key) => RESPONSE_FIELDS.includes(key)))
      return undefined;
    if (typeof value.method === 'string') return requestOf(value);
    const { result = null, error = null } = value;
    const isAnswer = 'jsonrpc' in value && (result !== null || error !== null);
    const id = isId(value.id) ? value.id : isAnswer ? (answered?.() ?? this.#onlyOpen()) : undefined;
    if (id === undefined) return undefined;
    const request = this.#open.get(String(id));
    this.forget(id);
    const envelope = { jsonrpc: '2.0', id: request?.id ?? id } as const;
    if (error && !isJsonObject(result)) return { ...envelope, error: errorOf(error) };
    if (result === null) return syntheticError(envelope.id, NO_ANSWER);
    return { ...envelope, result: validResult(request?.method ?? '', result, request?.isModern ?? false) };
  }

  /** An answer without an id belongs to a request only if it can belong to no other. */
  #onlyOpen(): RequestId | undefined {
    const [only, another] = this.#open.values();
    return only && !another && !SENT_AFTER_HANDSHAKE.test(only.method) ? only.id : undefined;
  }
}
