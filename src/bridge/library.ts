import { type McpServer, ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { LIBRARY_READS, type LibraryPart, type LibraryRead } from '../host/app.js';
import { EMPTY_LISTS } from '../host/apps/library.js';
import type { CallOptions } from '../host/call-request.js';
import { isJsonObject } from '../sdk/json.js';
import type { AppReply } from '../sdk/reply.js';
import { requestOf } from './register.js';

/** An app's resources and prompts, as its MCP server needs them. */
export interface LibraryEndpoint {
  read(what: LibraryRead, parameters: unknown, options: CallOptions): Promise<AppReply>;
  /** Absent where the lists never change. */
  watch?(onChange: (part: LibraryPart) => void): () => void;
}

function resultOf(what: LibraryRead, reply: AppReply, uri: unknown): object {
  const data = isJsonObject(reply.data) ? reply.data : {};
  if (reply.status === 'success') return data;
  // Clients list these when they connect, and take an error for a broken server.
  const nothing = reply.status === 'error' && reply.error.code === 'DENIED' && EMPTY_LISTS[what];
  if (nothing) return nothing;
  const code = Number(data.rpcCode ?? ProtocolErrorCode.InternalError);
  throw new ProtocolError(code, reply.text, uri === undefined ? undefined : { uri });
}

export function registerLibrary(server: McpServer, library: LibraryEndpoint, fallbackClient?: string): void {
  const listChanged = library.watch !== undefined;
  server.server.registerCapabilities({ resources: { listChanged }, prompts: { listChanged } });
  for (const what of LIBRARY_READS) {
    server.server.setRequestHandler(what, async ({ params: { _meta, ...parameters } = {} }, context) => {
      const reply = await library.read(what, parameters, requestOf(server, context, fallbackClient));
      return resultOf(what, reply, 'uri' in parameters ? parameters.uri : undefined) as never;
    });
  }
}
