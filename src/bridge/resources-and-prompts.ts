import { type McpServer, ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { EMPTY_LISTS, type ListKind, READ_METHODS, type ReadMethod } from '../host/index.js';
import { type AppReply, isJsonObject } from '../sdk/index.js';
import { requestOf } from './register.js';
import type { TransportContext } from './request-meta.js';
import type { ClientCall } from './tool-request.js';

/** An app's resources and prompts, as its MCP server needs them. */
export interface ReadEndpoint {
  read(what: ReadMethod, parameters: unknown, call: ClientCall): Promise<AppReply>;
  /** Absent where the lists never change. */
  watch?(onChange: (part: ListKind) => void): () => void;
}

function resultOf(what: ReadMethod, reply: AppReply, uri: unknown): object {
  const data = isJsonObject(reply.data) ? reply.data : {};
  if (reply.status === 'success') return data;
  // Clients list these when they connect, and take an error for a broken server.
  const nothing = reply.status === 'error' && reply.error.code === 'DENIED' && EMPTY_LISTS[what];
  if (nothing) return nothing;
  if (reply.status !== 'error') {
    // Such a request has no way to say "not yet", and its client may have no way to call a tool.
    const state = reply.status === 'needs-approval' ? "waits for a person's approval" : 'is still running';
    const review = reply.reviewUrl ? ` Review it at ${reply.reviewUrl} .` : '';
    const message = `This read ${state}.${review} Send the same request again to get its result.`;
    throw new ProtocolError(ProtocolErrorCode.InternalError, message, { runId: reply.runId });
  }
  const code = Number(data.rpcCode ?? ProtocolErrorCode.InternalError);
  throw new ProtocolError(code, reply.text, uri === undefined ? undefined : { uri });
}

export function registerReads(server: McpServer, reads: ReadEndpoint, transport: TransportContext): void {
  const listChanged = reads.watch !== undefined;
  server.server.registerCapabilities({ resources: { listChanged }, prompts: { listChanged } });
  for (const what of READ_METHODS) {
    server.server.setRequestHandler(what, async ({ params: { _meta, ...parameters } = {} }, context) => {
      const { caller, signal, traceparent, delivered } = requestOf(server, context, transport);
      const reply = await reads.read(what, parameters, { caller, signal, traceparent, delivered });
      return resultOf(what, reply, 'uri' in parameters ? parameters.uri : undefined) as never;
    });
  }
}
