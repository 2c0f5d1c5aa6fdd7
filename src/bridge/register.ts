import { type Answer, type Ask, asTraceparent, type Caller, cutName } from '../host/index.js';
import { isRecord } from '../sdk/index.js';
import { type Notification, progressRelay } from './progress.js';
import { answerShape } from './questions.js';
import { modesOf, PATIENCE_MS, type ToolRequest } from './tool-request.js';
import type { Tool } from './tools.js';

const CLIENT_INFO_KEY = 'io.modelcontextprotocol/clientInfo';
const CLIENT_CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';

/** An `McpServer` of `@modelcontextprotocol/server` 2.x or `@modelcontextprotocol/sdk` 1.x. */
export interface AnyMcpServer {
  registerTool(name: string, config: never, handler: never): unknown;
  server: { getClientVersion(): unknown; getClientCapabilities(): unknown };
}

/** What a request says of where it comes from. */
export interface Origin {
  /** The client's claimed name. */
  name?: string;
  sessionId?: string;
  isHttp: boolean;
}

/** What the transport knows, and the MCP server does not. */
export interface Edge extends Pick<ToolRequest, 'signal' | 'delivered'> {
  callerOf(origin: Origin): Caller;
}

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
        send(request: never, result: never, options: never): Promise<unknown>;
        requestState(): unknown;
        inputResponses?: Record<string, unknown>;
      };
      http?: { req?: { headers: Headers } };
      sessionId?: string;
    }
  | (RequestContext & {
      sendNotification(notification: Notification): Promise<void>;
      requestInfo?: object;
      sessionId?: string;
    });

// The names under which the host itself asks, and any text that could imitate them. Some readers see only the name.
const CONFUSABLE = /^\W*(?:mini\W*app|page\W*of|console|terminal)\b|[^ -~]/i;

/** A client's own word on who it is. It informs the approver, and grants nothing. */
export function clientName(info: unknown): string | undefined {
  if (!isRecord(info) || typeof info.name !== 'string') return undefined;
  const version = typeof info.version === 'string' ? info.version : '';
  const claim = `${cutName(info.name)} ${cutName(version)}`.trim();
  return CONFUSABLE.test(claim) ? `MCP client ${claim}` : claim;
}

/** A client that fails to answer has not answered yes. */
function pushTo(request: Extract<HandlerContext, { mcpReq: unknown }>['mcpReq']): Ask {
  return (params, signal) =>
    (
      request.send(
        { method: 'elicitation/create', params } as never,
        answerShape as never, // the SDK's own would refuse an exact number
        { timeout: PATIENCE_MS, signal } as never,
      ) as Promise<Answer>
    ).catch(() => ({ action: 'cancel' }));
}

const headerOf = (context: HandlerContext, name: string): unknown =>
  'mcpReq' in context && context.http?.req?.headers.get(name);

export function requestOf(server: AnyMcpServer, context: HandlerContext, edge: Edge): ToolRequest {
  const { signal, _meta, envelope } = 'mcpReq' in context ? context.mcpReq : context;
  const notify = 'mcpReq' in context ? context.mcpReq.notify : context.sendNotification;
  const state = 'mcpReq' in context ? context.mcpReq.requestState() : undefined;
  return {
    caller: edge.callerOf({
      name: clientName(envelope?.[CLIENT_INFO_KEY] ?? server.server.getClientVersion()),
      sessionId: context.sessionId,
      isHttp: ('mcpReq' in context ? context.http : context.requestInfo) !== undefined,
    }),
    signal: edge.signal ?? signal,
    delivered: edge.delivered,
    // A 1.x server cannot play out a question.
    ...('mcpReq' in context && {
      modes: modesOf(envelope?.[CLIENT_CAPABILITIES_KEY] ?? server.server.getClientCapabilities()),
      push: envelope?.[CLIENT_CAPABILITIES_KEY] ? undefined : pushTo(context.mcpReq),
      resumed: typeof state === 'string' ? { state, responses: context.mcpReq.inputResponses } : undefined,
    }),
    traceparent: asTraceparent(_meta?.traceparent) ?? asTraceparent(headerOf(context, 'traceparent')),
    // A client that has gone away misses only its progress.
    onProgress: progressRelay(_meta?.progressToken, (notification) =>
      notify(notification).catch(() => undefined),
    ),
  };
}

/** Gives each tool as the server has registered it. */
export function registerTools(server: AnyMcpServer, tools: Tool[], edge: Edge): unknown[] {
  return tools.map(({ name, config, call }) => {
    const handler = (input: Record<string, unknown>, context: HandlerContext) =>
      call(input, requestOf(server, context, edge));
    return server.registerTool(name, config as never, handler as never);
  });
}
