import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer, type Surface } from '../bridge/surface.js';
import { answerCall, recognizeCall } from './fast-call.js';
import { parseMessage } from './messages.js';
import { Refusal, readBody, sendJson, whenSent } from './responses.js';

export interface McpEndpoint {
  /** `admit` is asked for each message of a batch after the first, and throws to refuse them all. */
  handle(request: IncomingMessage, response: ServerResponse, admit?: () => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

/** One MCP server over streamable HTTP, for both protocol generations and without sessions. */
export function mcpEndpoint(surface: Surface): McpEndpoint {
  const responses = new WeakMap<Request, ServerResponse>();
  const handler = createMcpHandler(({ requestInfo }) => {
    const response = requestInfo && responses.get(requestInfo);
    const client = requestInfo?.headers.get('user-agent') ?? undefined;
    return createServer(surface, client, response && ((_id, onSent) => whenSent(response, onSent)));
  });
  surface.library?.watch?.((part) => handler.notify[`${part}Changed`]());
  return {
    async handle(request, response, admit) {
      if (request.method !== 'POST')
        throw new Refusal(405, 'This server keeps no sessions. Use POST.', { allow: 'POST' });
      const parsed = parseMessage(await readBody(request));
      if ('refusal' in parsed) return sendJson(response, 400, parsed.refusal);
      const fast = recognizeCall(surface, request.headers, parsed.message);
      if (fast) return answerCall(fast, surface, response, request.headers);
      if (admit && Array.isArray(parsed.message))
        for (const _further of parsed.message.slice(1)) await admit();
      const handleWithSdk = toNodeHandler({
        fetch(converted, options) {
          responses.set(converted, response);
          return handler.fetch(converted, options);
        },
      });
      return handleWithSdk(request, response, parsed.message);
    },
    close: () => handler.close(),
  };
}
