import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer, type Edge, type Surface } from '../bridge/index.js';
import { NumberMask } from '../sdk/index.js';
import { answerCall, recognizeCall } from './fast-call.js';
import { handleSession, httpEdge, type Sender } from './http-caller.js';
import { maskSentNumbers, unmaskResponse } from './masked-numbers.js';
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
  const exchanges = new WeakMap<object, { edge: Edge; mask: NumberMask }>();
  const handler = createMcpHandler(({ requestInfo }) => {
    const exchange = requestInfo && exchanges.get(requestInfo);
    if (!exchange) throw new Error('The MCP SDK did not say which request it serves.');
    return maskSentNumbers(createServer(surface, exchange.edge).server, exchange.mask);
  });
  surface.reads?.watch?.((part) => handler.notify[`${part}Changed`]());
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
        async fetch(converted, options) {
          const mask = new NumberMask();
          exchanges.set(converted, { edge, mask });
          return unmaskResponse(await handler.fetch(converted, options), mask);
        },
      });
      return handleWithSdk(request, response, parsed.message);
    },
    close: () => handler.close(),
  };
}
