import { isRecord } from '../sdk/json.js';
import { type Notification, progressRelay } from './progress.js';
import type { Tool, ToolRequest } from './tools.js';

export const CLIENT_INFO_KEY = 'io.modelcontextprotocol/clientInfo';

/** An `McpServer` of `@modelcontextprotocol/server` 2.x or `@modelcontextprotocol/sdk` 1.x. */
export interface AnyMcpServer {
  registerTool(name: string, config: never, handler: never): unknown;
  server: { getClientVersion(): unknown };
}

interface RequestContext {
  signal: AbortSignal;
  _meta?: { progressToken?: unknown };
  envelope?: Record<string, unknown>;
}

type HandlerContext =
  | { mcpReq: RequestContext & { notify(notification: Notification): Promise<void> } }
  | (RequestContext & { sendNotification(notification: Notification): Promise<void> });

/** A client's own word on who it is. It informs the approver, and grants nothing. */
export function clientName(info: unknown): string | undefined {
  if (!isRecord(info) || typeof info.name !== 'string') return undefined;
  return `${info.name} ${typeof info.version === 'string' ? info.version : ''}`.trim();
}

function requestOf(server: AnyMcpServer, context: HandlerContext, fallbackClient?: string): ToolRequest {
  const { signal, _meta, envelope } = 'mcpReq' in context ? context.mcpReq : context;
  const notify = 'mcpReq' in context ? context.mcpReq.notify : context.sendNotification;
  return {
    signal,
    client: clientName(envelope?.[CLIENT_INFO_KEY] ?? server.server.getClientVersion()) ?? fallbackClient,
    // A client that has gone away misses only its progress.
    onProgress: progressRelay(_meta?.progressToken, (notification) =>
      notify(notification).catch(() => undefined),
    ),
  };
}

export function registerTools(server: AnyMcpServer, tools: Tool[], fallbackClient?: string): void {
  for (const { name, config, call } of tools) {
    const handler = (input: Record<string, unknown>, context: HandlerContext) =>
      call(input, requestOf(server, context, fallbackClient));
    server.registerTool(name, config as never, handler as never);
  }
}
