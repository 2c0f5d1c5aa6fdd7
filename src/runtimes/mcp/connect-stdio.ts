import { type JSONRPCMessage, ProtocolErrorCode } from '@modelcontextprotocol/client';
import { LineSplitter, type Secrets } from '../../platform/index.js';
import { isRecord, type LocalServer, MAX_MESSAGE_BYTES, parseJson, stringifyJson } from '../../sdk/index.js';
import { Child } from '../process/index.js';
import { roundProtocolNumbers } from './numbers.js';
import {
  type Connect,
  legacyFirst,
  NO_ANSWER,
  OVERSIZED,
  type ServerTransport,
  syntheticError,
} from './transport.js';

const EXIT_GRACE_MS = 500; // a client gives the gateway itself only about 2 s

class ChildTransport implements ServerTransport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #child: Child;
  readonly #outgoing: string[] = [];
  #ending?: string;
  #closing = false;

  constructor(server: LocalServer, secrets: Secrets) {
    this.#child = new Child(server, secrets);
  }

  async start(): Promise<void> {
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (line) => this.#receive(line.toString()),
      oversized: (id) => id !== null && this.onmessage?.(syntheticError(id, OVERSIZED)),
    });
    this.#child.process.stdout.on('data', lines.push).once('end', () => {
      lines.endLine();
      this.#child.stop(EXIT_GRACE_MS); // it can no longer answer
    });
    this.#child.ended.then((how) => {
      if (!this.#closing) this.#ending = `The server ${how}.`;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // Waking the server costs more than all else in a call, so the messages of one turn go out together.
    if (this.#outgoing.push(`${stringifyJson(message)}\n`) === 1) setImmediate(this.#flush);
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#flush();
    return this.#child.stop(EXIT_GRACE_MS);
  }

  explain(): string {
    return `${this.#ending ?? ''}${this.#child.stderrTail()}`.trimStart();
  }

  readonly #flush = (): void => {
    const { stdin } = this.#child.process;
    stdin.cork();
    for (const line of this.#outgoing.splice(0)) stdin.write(line);
    stdin.uncork();
  };

  /** Servers print banners and logs to stdout, some without a line break before their next message. */
  #receive(line: string): void {
    const from = line.trimStart().startsWith('{') ? 0 : line.search(/\{\s*"(?:jsonrpc|result|id)"/);
    const message = from < 0 ? undefined : readMessage(line.slice(from));
    if (message) this.onmessage?.(roundProtocolNumbers(message));
    else this.#child.note(`${line}\n`, this.#child.process.stdout);
  }
}

/** An answer that is not quite JSON-RPC still ends its request's wait. */
function readMessage(line: string): JSONRPCMessage | undefined {
  if (!line.includes('"jsonrpc"')) return undefined;
  let value: unknown;
  try {
    value = parseJson(line);
  } catch {
    return undefined;
  }
  if (!isRecord(value)) return undefined;
  const { id, method, result, error } = value;
  if (method !== undefined || (typeof id !== 'number' && typeof id !== 'string'))
    return value as JSONRPCMessage;
  if (isRecord(result)) return { jsonrpc: '2.0', id, result };
  if (!isRecord(error)) return syntheticError(id, NO_ANSWER);
  const code = Number.isSafeInteger(error.code) ? Number(error.code) : ProtocolErrorCode.InternalError;
  return { jsonrpc: '2.0', id, error: { code, message: String(error.message), data: error.data } };
}

export function connectStdio(server: LocalServer, secrets: Secrets): Connect {
  return legacyFirst(() => new ChildTransport(server, secrets));
}
