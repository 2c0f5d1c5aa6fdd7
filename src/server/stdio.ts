import type { Readable } from 'node:stream';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createServer, type Surface } from '../bridge/surface.js';
import { LineTransport } from './line-transport.js';

export interface StdioServer {
  /** Resolves when the client has closed its end. */
  ended: Promise<void>;
  /** Resolves once every request so far has its reply. */
  answered(): Promise<void>;
  close(): Promise<void>;
}

export function startStdio(
  surface: Surface,
  input: Readable,
  write: (line: string) => Promise<void>,
  log: (message: string) => void,
): StdioServer {
  const transport = new LineTransport(input, write);
  const { close } = serveStdio(() => createServer(surface), {
    transport,
    onerror: (error) => log(error.message),
  });
  return {
    ended: new Promise((resolve) => input.once('end', resolve).once('error', () => resolve())),
    answered: () => transport.answered(),
    close,
  };
}
