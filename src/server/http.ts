import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { appSurface, hubSurface } from '../bridge/surface.js';
import type { ApplicationHost } from '../host/host.js';
import { within } from '../host/within.js';
import { AppContractError, messageOf } from '../sdk/errors.js';
import { authenticator, type Credentials } from './authentication.js';
import { LazyWeb } from './lazy-web.js';
import { listen } from './listen.js';
import { type McpEndpoint, mcpEndpoint } from './mcp-http.js';
import { rpcError, SERVER_ERROR } from './messages.js';
import { isLoopback, originGuard } from './origin.js';
import { Refusal, sendJson } from './responses.js';
import type { WebOptions } from './web.js';

const MCP_ROUTE = /^(?:\/apps\/([^/]+))?\/mcp\/?$/;
const KEEP_ALIVE_MS = 65_000; // longer than clients and balancers keep an idle connection, so that they close it first
const LAST_REPLIES_MS = 1000;

export interface HttpOptions extends Credentials, WebOptions {
  host: string;
  port: number;
  allowedHosts: string[];
}

export interface HttpServer {
  url: string;
  /** Takes no new connections, waits for `drained`, and then ends the open ones. */
  close(drained: Promise<void>): Promise<void>;
}

export async function startHttp(host: ApplicationHost, options: HttpOptions): Promise<HttpServer> {
  if (options.allowAnonymous && !isLoopback(options.host)) {
    const message = `--allow-anonymous works on loopback only, and ${options.host} is open to the network. Use the token.`;
    throw new AppContractError('INVALID_CONFIGURATION', message);
  }
  const checkOrigin = originGuard(options.host, options.allowedHosts);
  const authenticate = authenticator(host, options);
  const web = new LazyWeb(host, authenticate, options);
  const endpoints = new Map<string | undefined, McpEndpoint & { stamp: string | number }>();

  /** Without an app, the hub. */
  async function endpointOf(appId: string | undefined): Promise<McpEndpoint> {
    if (appId && !host.has(appId)) await host.refreshApps();
    try {
      // A surface holds an app's description, and the hub's the list of apps.
      const app = appId && host.app(appId);
      const stamp = app ? `${app.version} ${app.description}` : host.edition;
      const known = endpoints.get(appId);
      if (known?.stamp === stamp) return known;
      const endpoint = { ...mcpEndpoint(appId ? appSurface(host, appId) : hubSurface(host)), stamp };
      endpoints.set(appId, endpoint);
      return endpoint;
    } catch (error) {
      throw new Refusal(404, messageOf(error));
    }
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?', 1);
    checkOrigin(request);
    if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
    const mcp = MCP_ROUTE.exec(path);
    if (!mcp) return web.answer(request, response);
    await authenticate(request.headers, 'agent');
    return (await endpointOf(mcp[1])).handle(request, response);
  }

  function refuse(response: ServerResponse, error: unknown): void {
    if (!(error instanceof Refusal)) options.log(`A request failed: ${messageOf(error)}`);
    const { status, message, headers } =
      error instanceof Refusal
        ? error
        : new Refusal(500, "Something went wrong. The gateway's log says what.");
    if (response.headersSent) response.destroy();
    else sendJson(response, status, rpcError(SERVER_ERROR, message), headers);
  }

  const server = web.route(createServer({ keepAliveTimeout: KEEP_ALIVE_MS }), (request, response) => {
    route(request, response).catch((error) => refuse(response, error));
  });
  return {
    url: await listen(server, options.host, options.port),
    async close(drained) {
      const closed = new Promise((resolve) => server.close(resolve));
      await drained;
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      await within(LAST_REPLIES_MS, closed);
      clearInterval(sweep);
      await Promise.all([...endpoints.values()].map((endpoint) => endpoint.close()));
      server.closeAllConnections();
    },
  };
}
