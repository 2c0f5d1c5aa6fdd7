import type { Readable } from 'node:stream';
import type { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createServer, type ServerDefinition } from '../bridge/index.js';
import { messageOf } from '../sdk/index.js';
import { LineTransport, type Write } from './line-transport.js';
import { StdioCaller } from './stdio-caller.js';

interface StdioServer {
  /** Resolves when the client has closed its end. */
  ended: Promise<void>;
  /** Resolves once every request so far has its reply. */
  answered(): Promise<void>;
  close(): Promise<void>;
}

export function startStdio(
  definition: ServerDefinition,
  input: Readable,
  write: Write,
  log: (message: string) => void,
): StdioServer {
  const report = (error: unknown): void => log(messageOf(error));
  let describeTools = (): void => undefined;
  const caller = new StdioCaller(
    (message) => transport.send(message).catch(report),
    () => describeTools(),
  );
  const transport: LineTransport = new LineTransport(input, write, caller.intercept);
  const serve = (): McpServer => {
    const { server, describeFor } = createServer(definition, { callerOf: ({ name }) => caller.named(name) });
    describeTools = () => describeFor(caller.named(undefined));
    describeTools();
    server.server.onclose = definition.reads?.watch?.((part) =>
      server.server.notification({ method: `notifications/${part}/list_changed` }).catch(report),
    );
    return server;
  };
  const { close } = serveStdio(serve, { transport, onerror: (error) => log(error.message) });
  return {
    ended: new Promise((resolve) => input.once('end', resolve).once('error', () => resolve())),
    answered: () => transport.answered(),
    close,
  };
}
