import { deserializeMessage, type JSONRPCMessage, ProtocolError } from '@modelcontextprotocol/client';
import { LineSplitter } from '../../host/lines.js';
import type { Secrets } from '../../host/secrets.js';
import { MAX_MESSAGE_BYTES } from '../../sdk/json.js';
import type { LocalServer } from '../../sdk/server-entry.js';
import { Child } from '../process/child.js';
import { type Dial, inPlaceOfAnswer, OVERSIZED, type Wire } from './wire.js';

const LEAVE_MS = 500; // a client gives the gateway itself only about 2 s

class ChildWire implements Wire {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #child: Child;
  #ending?: string;
  #closing = false;

  constructor(server: LocalServer, secrets: Secrets) {
    this.#child = new Child(server, secrets);
  }

  async start(): Promise<void> {
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (line) => this.#receive(line.toString()),
      oversized: (id) => id !== null && this.onmessage?.(inPlaceOfAnswer(id, OVERSIZED)),
    });
    this.#child.process.stdout.on('data', lines.push).once('end', lines.endLine);
    this.#child.ended.then((how) => {
      if (!this.#closing) this.#ending = `The server ${how}.`;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    this.#closing = true;
    return this.#child.stop(LEAVE_MS);
  }

  explain(): string {
    return `${this.#ending ?? ''}${this.#child.lastWords()}`.trimStart();
  }

  /** Servers print banners and logs to stdout, some without a line break before their next message. */
  #receive(line: string): void {
    const from = line.trimStart().startsWith('{') ? 0 : line.search(/\{\s*"(?:jsonrpc|result|id)"/);
    let message: JSONRPCMessage;
    try {
      if (from < 0) throw new SyntaxError();
      message = deserializeMessage(line.slice(from));
    } catch {
      this.#child.note(`${line}\n`);
      return;
    }
    this.onmessage?.(message);
  }
}

/**
 * The older handshake goes first: many servers hang or die at the newer one's probe, while a server that has
 * only the newer protocol refuses the older one cleanly.
 */
export function dialStdio(server: LocalServer, secrets: Secrets): Dial {
  return async (handshake) => {
    try {
      return await handshake(new ChildWire(server, secrets), 'legacy');
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      return handshake(new ChildWire(server, secrets), 'auto');
    }
  };
}
