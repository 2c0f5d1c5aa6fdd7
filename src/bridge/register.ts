import type { Answer, Ask } from '../host/app.js';
import { asTraceparent } from '../host/observer.js';
import { isRecord } from '../sdk/json.js';
import { modesOf, type ToolRequest } from './caller.js';
import { type Notification, progressRelay } from './progress.js';
import { PATIENCE_MS } from './questions.js';
import type { Tool } from './tools.js';

const CLIENT_INFO_KEY = 'io.modelcontextprotocol/clientInfo';
const CLIENT_CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';

/** An `McpServer` of `@modelcontextprotocol/server` 2.x or `@modelcontextprotocol/sdk` 1.x. */
export interface AnyMcpServer {
  registerTool(name: string, config: never, handler: never): unknown;
  server: { getClientVersion(): unknown; getClientCapabilities(): unknown };
}

/** How a transport tells that its reply to a request was sent. */
export type WhenReplied = (id: string | number, onSent: () => void) => void;

interface RequestContext {
  signal: AbortSignal;
  _meta?: { progressToken?: unknown; traceparent?: unknown };
  envelope?: Record<string, unknown>;
}

type HandlerContext =
  | {
      mcpReq: RequestContext & {
        id: string | number;
        notify(notification: Notification): Promise<void>;
        send(request: never, options: never): Promise<unknown>;
        requestState(): unknown;
        inputResponses?: Record<string, unknown>;
      };
      http?: { req?: { headers: Headers } };
    }
  | (RequestContext & { sendNotification(notification: Notification): Promise<void> });

// The names under which the host itself asks, and any text that could imitate them.
const CONFUSABLE = /^\W*(?:mini\W*app|page\W*of|console|terminal)\b|[^ -~]/i;

/** A client's own word on who it is. It informs the approver, and grants nothing. */
export function clientName(info: unknown): string | undefined {
  if (!isRecord(info) || typeof info.name !== 'string') return undefined;
  const claim = `${info.name} ${typeof info.version === 'string' ? info.version : ''}`.trim();
  return CONFUSABLE.test(claim) ? `MCP client ${claim}` : claim;
}

/** A client that fails to answer has not answered yes. */
function pushTo(request: Extract<HandlerContext, { mcpReq: unknown }>['mcpReq']): Ask {
  return (params, signal) =>
    (
      request.send(
        { method: 'elicitation/create', params } as never,
        { timeout: PATIENCE_MS, signal } as never,
      ) as Promise<Answer>
    ).catch(() => ({ action: 'cancel' }));
}

const headerOf = (context: HandlerContext, name: string): unknown =>
  'mcpReq' in context && context.http?.req?.headers.get(name);

export function requestOf(
  server: AnyMcpServer,
  context: HandlerContext,
  fallbackClient?: string,
): ToolRequest {
  const { signal, _meta, envelope } = 'mcpReq' in context ? context.mcpReq : context;
  const notify = 'mcpReq' in context ? context.mcpReq.notify : context.sendNotification;
  const state = 'mcpReq' in context ? context.mcpReq.requestState() : undefined;
  return {
    signal,
    // A 1.x server cannot play out a question.
    ...('mcpReq' in context && {
      modes: modesOf(envelope?.[CLIENT_CAPABILITIES_KEY] ?? server.server.getClientCapabilities()),
      push: envelope?.[CLIENT_CAPABILITIES_KEY] ? undefined : pushTo(context.mcpReq),
      resumed: typeof state === 'string' ? { state, responses: context.mcpReq.inputResponses } : undefined,
    }),
    client: clientName(envelope?.[CLIENT_INFO_KEY] ?? server.server.getClientVersion()) ?? fallbackClient,
    traceparent: asTraceparent(_meta?.traceparent) ?? asTraceparent(headerOf(context, 'traceparent')),
    // A client that has gone away misses only its progress.
    onProgress: progressRelay(_meta?.progressToken, (notification) =>
      notify(notification).catch(() => undefined),
    ),
  };
}

export function registerTools(
  server: AnyMcpServer,
  tools: Tool[],
  fallbackClient?: string,
  whenReplied?: WhenReplied,
): void {
  for (const { name, config, call } of tools) {
    const handler = (input: Record<string, unknown>, context: HandlerContext) =>
      call(input, {
        ...requestOf(server, context, fallbackClient),
        whenSent:
          whenReplied && 'mcpReq' in context ? (onSent) => whenReplied(context.mcpReq.id, onSent) : undefined,
      });
    server.registerTool(name, config as never, handler as never);
  }
}
