import type { Readable } from 'node:stream';
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { LineSplitter } from '../platform/index.js';
import { MAX_MESSAGE_BYTES, stringifyJson } from '../sdk/index.js';
import {
  INVALID_REQUEST,
  idOf,
  parseMessage,
  type RequestId,
  type RpcError,
  rpcError,
  TOO_LARGE,
} from './messages.js';

const MAX_UNSENT = 4 * MAX_MESSAGE_BYTES; // a client may write a few large calls before it reads
const WRITE_OVERHEAD = 2048; // what a waiting write holds besides its text
const NOT_JSON_RPC = 'The message is not a JSON-RPC 2.0 request, notification or response.';

export type Write = (line: string) => Promise<unknown>;

/** Sees each message before the MCP server does, and decides if and when to `deliver` it. */
type Intercept = (message: JSONRPCMessage, deliver: () => void) => void;

/** MCP over a pair of streams. Unlike the SDK's, it answers a broken or oversized line, and carries on. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #unanswered = new Set<RequestId>();
  #onAnswered?: () => void;
  #unsent = 0;
  #closed = false;
  readonly #lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    oversized: (id) => this.#refuse(rpcError(INVALID_REQUEST, TOO_LARGE, id)),
    line: (line) => {
      const parsed = parseMessage(line);
      if ('refusal' in parsed) this.#refuse(parsed.refusal);
      else this.#deliver(parsed.message);
    },
  });

  constructor(
    private readonly input: Readable,
    private readonly write: Write,
    private readonly intercept: Intercept,
  ) {}

  async start(): Promise<void> {
    this.input.on('data', this.#lines.push).once('end', this.#lines.endLine);
  }

  async send(message: JSONRPCMessage | RpcError): Promise<void> {
    // A client that reads slowly misses progress, and its next requests wait in its own pipe.
    if (this.#isBehind && 'method' in message && message.method === 'notifications/progress') return;
    const line = `${stringifyJson(message)}\n`;
    this.#addUnsent(line.length + WRITE_OVERHEAD);
    try {
      await this.write(line);
    } finally {
      this.#addUnsent(-line.length - WRITE_OVERHEAD);
    }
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
    this.#closed = true;
    this.input.off('data', this.#lines.push).pause();
    this.#unanswered.clear();
    this.#settle(null);
    this.onclose?.();
  }

  get #isBehind(): boolean {
    return this.#unsent > MAX_UNSENT;
  }

  #addUnsent(size: number): void {
    this.#unsent += size;
    if (this.#isBehind) this.input.pause();
    else if (!this.#closed) this.input.resume();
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
      this.#refuse(rpcError(INVALID_REQUEST, NOT_JSON_RPC, idOf(value)));
      return;
    }
    if ('method' in message) {
      // A subscription is answered only when it ends.
      if ('id' in message && message.method !== 'subscriptions/listen') this.#unanswered.add(message.id);
      if (message.method === 'notifications/cancelled') this.#settle(idOf({ id: message.params?.requestId }));
    }
    this.intercept(message, () => this.onmessage?.(message));
  }

  #refuse(refusal: RpcError): void {
    this.send(refusal).catch((error) => this.onerror?.(error));
  }
}
