import type { Readable } from 'node:stream';
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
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

const NEWLINE = 0x0a;
const EDGE_BYTES = 200;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[^"\\]*")`;
const VERSION = String.raw`"jsonrpc"\s*:\s*"2.0"`;
const ID_AT_START = new RegExp(String.raw`^\s*\{[^{]*?${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}\s*(?:,\s*${VERSION}\s*)?\}\s*$`);

/** Clients write the id before or after the params. With it, the refusal ends the client's wait. */
function idAtEdge(head: Buffer, tail: Buffer): RequestId {
  const written = (ID_AT_START.exec(head.toString()) ?? ID_AT_END.exec(tail.toString()))?.[1];
  return written === undefined ? null : written.startsWith('"') ? written.slice(1, -1) : Number(written);
}

/** MCP over a pair of streams. Unlike the SDK's, it answers a broken or oversized line, and carries on. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #input: Readable;
  readonly #write: (line: string) => Promise<void>;
  readonly #unanswered = new Set<RequestId>();
  #onAnswered?: () => void;
  #chunks: Buffer[] = [];
  #length = 0;

  constructor(input: Readable, write: (line: string) => Promise<void>) {
    this.#input = input;
    this.#write = write;
  }

  async start(): Promise<void> {
    this.#input.on('data', this.#receive).once('end', () => this.#endLine());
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
    this.#input.off('data', this.#receive).pause();
    this.onclose?.();
  }

  #settle(id: RequestId): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAnswered?.();
  }

  readonly #receive = (chunk: Buffer): void => {
    let from = 0;
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, from)) {
      this.#append(chunk.subarray(from, at));
      this.#endLine();
      from = at + 1;
    }
    this.#append(chunk.subarray(from));
  };

  #append(piece: Buffer): void {
    if (piece.length === 0) return;
    this.#length += piece.length;
    this.#chunks.push(piece);
    if (this.#length <= MAX_MESSAGE_BYTES) return;
    const kept = Buffer.concat(this.#chunks);
    this.#chunks = [Buffer.from(kept.subarray(0, EDGE_BYTES)), Buffer.from(kept.subarray(-EDGE_BYTES))];
  }

  #endLine(): void {
    const line = Buffer.concat(this.#chunks);
    const oversized = this.#length > MAX_MESSAGE_BYTES;
    this.#chunks = [];
    this.#length = 0;
    if (oversized) {
      this.#refuse(
        rpcError(
          INVALID_REQUEST,
          TOO_LARGE,
          idAtEdge(line.subarray(0, EDGE_BYTES), line.subarray(EDGE_BYTES)),
        ),
      );
    } else if (line.some((byte) => byte > 0x20)) {
      const parsed = parseMessage(line);
      if ('refusal' in parsed) this.#refuse(parsed.refusal);
      else this.#deliver(parsed.message);
    }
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
