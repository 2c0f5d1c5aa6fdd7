import type { IncomingMessage, ServerResponse } from 'node:http';
import { withTimeout } from '../platform/index.js';
import { AppContractError, isLoopback, messageOf } from '../sdk/index.js';
import type { WebOptions } from './access.js';
import { authenticator, type Credentials } from './authentication.js';
import { Endpoints } from './endpoints.js';
import { type HealthOptions, healthRoutes } from './health.js';
import { LazyWeb } from './lazy-web.js';
import { listen } from './listen.js';
import { rpcError, SERVER_ERROR } from './messages.js';
import { originGuard } from './origin.js';
import { dropWhenStalled, Refusal, sendJson } from './responses.js';

const MCP_ROUTE = /^(?:\/apps\/([^/]+))?\/mcp\/?$/;
const LAST_REPLIES_MS = 1000;

function refusalOf(error: unknown, log: (message: string) => void): Refusal & { data?: object } {
  if (error instanceof Refusal) return error;
  if (!(error instanceof AppContractError && error.retryable)) {
    log(`A request failed: ${messageOf(error)}`);
    return new Refusal(500, "Something went wrong. The gateway's log says what.");
  }
  // The sender may not be authenticated yet, so this does not say what is wrong with the store.
  const cause =
    error.code === 'STORE_UNAVAILABLE' ? "The gateway's store cannot be reached" : 'The gateway is stopping';
  const refusal = new Refusal(503, `${cause}, and nothing was run. Try again.`, { 'retry-after': '1' });
  return Object.assign(refusal, {
    data: { code: error.code, disposition: 'not_dispatched', retryable: true },
  });
}

interface HttpOptions extends Credentials, HealthOptions, WebOptions {
  host: string;
  port: number;
  allowedHosts: string[];
}

interface HttpServer {
  url: string;
  /** Takes no new connections, waits for `drained`, and then ends the open ones. */
  close(drained: Promise<void>): Promise<void>;
}

export async function startHttp(options: HttpOptions): Promise<HttpServer> {
  const { accounts, publicUrl } = options;
  if (options.allowAnonymous && (publicUrl || !isLoopback(options.host))) {
    const message = `--allow-anonymous works on loopback only, and ${publicUrl ?? options.host} is open to the network. Use the token.`;
    throw new AppContractError('INVALID_CONFIGURATION', message);
  }
  const checkOrigin = originGuard(options.host, options.allowedHosts, publicUrl);
  const authenticate = authenticator(accounts.team, options);
  const web = new LazyWeb(authenticate, options);
  const endpoints = new Endpoints();
  const health = healthRoutes(accounts.team, options);

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?', 1);
    checkOrigin(request);
    // Closing the connection sends the client's next request to another replica.
    if (options.stopping.aborted) response.setHeader('connection', 'close');
    const mcp = MCP_ROUTE.exec(path);
    if (!mcp) return health.has(path) ? health.get(path)?.(request, response) : web.answer(request, response);
    const { account, actor, name } = await authenticate(request.headers, 'mcp', mcp[1]);
    const access = await accounts.asAgent(account, actor, response);
    await (await endpoints.of(access, mcp[1])).handle(request, response, name);
  }

  function refuse(response: ServerResponse, error: unknown): void {
    const { status, message, headers, data } = refusalOf(error, options.log);
    options.metrics?.source.countRefusal(status);
    if (response.headersSent) response.destroy();
    else sendJson(response, status, rpcError(SERVER_ERROR, message, null, data), headers);
  }

  const server = await web.createServer((request, response) => {
    dropWhenStalled(response, options.timeLimits.stalledClientMs);
    route(request, response).catch((error) => refuse(response, error));
  });
  return {
    url: await listen(server, options.host, options.port),
    async close(drained) {
      const closed = new Promise((resolve) => server.close(resolve));
      await drained;
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      await withTimeout(LAST_REPLIES_MS, closed);
      clearInterval(sweep);
      await endpoints.close();
      server.closeAllConnections();
    },
  };
}
