import type { Readable } from 'node:stream';
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { LineSplitter } from '../host/lines.js';
import { MAX_MESSAGE_BYTES } from '../sdk/json.js';
import {
  INVALID_REQUEST,
  idOf,
  parseMessage,
  type RequestId,
  type RpcError,
  rpcError,
  TOO_LARGE,
} from './messages.js';

/** MCP over a pair of streams. Unlike the SDK's, it answers a broken or oversized line, and carries on. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #input: Readable;
  readonly #write: (line: string) => Promise<void>;
  readonly #unanswered = new Set<RequestId>();
  #onAnswered?: () => void;
  readonly #lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    oversized: (id) => this.#refuse(rpcError(INVALID_REQUEST, TOO_LARGE, id)),
    line: (line) => {
      const parsed = parseMessage(line);
      if ('refusal' in parsed) this.#refuse(parsed.refusal);
      else this.#deliver(parsed.message);
    },
  });

  constructor(input: Readable, write: (line: string) => Promise<void>) {
    this.#input = input;
    this.#write = write;
  }

  async start(): Promise<void> {
    this.#input.on('data', this.#lines.push).once('end', this.#lines.endLine);
  }

  async send(message: JSONRPCMessage | RpcError): Promise<void> {
    await this.#write(`${JSON.stringify(message)}\n`);
    if (!('method' in message)) this.#settle(idOf(message));
  }

  /** Resolves once every request so far has its reply. */
  answered(): Promise<void> {
    return new Promise((resolve) => {
      this.#onAnswered = resolve;
      this.#settle(null);
    });
  }

  async close(): Promise<void> {
    this.#input.off('data', this.#lines.push).pause();
    this.#unanswered.clear();
    this.#settle(null);
    this.onclose?.();
  }

  #settle(id: RequestId): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAnswered?.();
  }

  #deliver(value: unknown): void {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(value);
    } catch {
      this.#refuse(
        rpcError(
          INVALID_REQUEST,
          'The message is not a JSON-RPC 2.0 request, notification or response.',
          idOf(value),
        ),
      );
      return;
    }
    if ('method' in message) {
      // A subscription is answered only when it ends.
      if ('id' in message && message.method !== 'subscriptions/listen') this.#unanswered.add(message.id);
      if (message.method === 'notifications/cancelled') this.#settle(idOf({ id: message.params?.requestId }));
    }
    this.onmessage?.(message);
  }

  #refuse(refusal: RpcError): void {
    this.send(refusal).catch((error) => this.onerror?.(error));
  }
}
