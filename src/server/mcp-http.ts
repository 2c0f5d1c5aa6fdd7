import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Edge } from '../bridge/register.js';
import { createServer, type Surface } from '../bridge/surface.js';
import { answerCall, recognizeCall } from './fast-call.js';
import { handleSession, httpEdge, type Sender } from './http-caller.js';
import { parseMessage } from './messages.js';
import { Refusal, readBody, sendJson } from './responses.js';

export interface McpEndpoint {
  /** `admit` is asked for each message of a batch after the first, and throws to refuse them all. */
  handle(
    request: IncomingMessage,
    response: ServerResponse,
    sender: Sender,
    admit?: () => Promise<void>,
  ): Promise<void>;
  close(): Promise<void>;
}

/** One MCP server over streamable HTTP, for both protocol generations. It stores nothing for a session. */
export function mcpEndpoint(surface: Surface): McpEndpoint {
  const edges = new WeakMap<object, Edge>();
  const handler = createMcpHandler(({ requestInfo }) => {
    const edge = requestInfo && edges.get(requestInfo);
    if (!edge) throw new Error('The MCP SDK did not say which request it serves.');
    return createServer(surface, edge).server;
  });
  surface.library?.watch?.((part) => handler.notify[`${part}Changed`]());
  return {
    async handle(request, response, sender, admit) {
      if (request.method !== 'POST')
        throw new Refusal(405, 'This server stores nothing for a session. Use POST.', { allow: 'POST' });
      const parsed = parseMessage(await readBody(request));
      if ('refusal' in parsed) return sendJson(response, 400, parsed.refusal);
      const edge = httpEdge(parsed.message, response, sender);
      const fast = recognizeCall(surface, request.headers, parsed.message);
      if (fast) return answerCall(fast, surface, response, edge);
      await handleSession(parsed.message, response, sender);
      if (admit && Array.isArray(parsed.message))
        for (const _further of parsed.message.slice(1)) await admit();
      const handleWithSdk = toNodeHandler({
        fetch(converted, options) {
          edges.set(converted, edge);
          return handler.fetch(converted, options);
        },
      });
      return handleWithSdk(request, response, parsed.message);
    },
    close: () => handler.close(),
  };
}
