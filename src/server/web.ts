import express, { type Express, type NextFunction, type Request, type Response, Router } from 'express';
import { AppContractError, type Diagnostic, messageOf } from '../sdk/errors.js';
import { stringifyJson } from '../sdk/json.js';
import { approvalRoutes } from './api/approvals.js';
import { appRoutes } from './api/apps.js';
import { eventRoutes } from './api/events.js';
import { frameRoutes } from './api/frames.js';
import { historyRoutes } from './api/history.js';
import { marketRoutes } from './api/market.js';
import { sessionRoutes, signInOptionsRoute, signInRoute } from './api/sessions.js';
import { ACCOUNT_HEADER, accountOf, teamRoutes } from './api/team.js';
import type { Authenticate } from './authentication.js';
import type { OidcSettings } from './oidc/settings.js';
import { Refusal, sendJson } from './responses.js';
import type { Accounts, Workspace } from './workspace.js';

const STATUS_BY_CODE: Record<string, number> = {
  INVALID_TASK: 404,
  UNKNOWN_APP: 404,
  UNKNOWN_RULE: 404,
  UNKNOWN_TOKEN: 404,
  SECOND_PERSON_REQUIRED: 403,
  NO_CONFIGURATION: 404,
  STALE_PLAN: 409,
  APP_BUSY: 409,
  STALE_CONFIGURATION: 409,
  CONFIGURATION_VERSION: 409,
  STORE_UNAVAILABLE: 503,
  FILES_UNAVAILABLE: 503,
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "connect-src 'self'",
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

export interface ApiError {
  error: { code: string; message: string; diagnostic?: Diagnostic };
}

export interface WebOptions {
  /** The folder of the console's built files. */
  pages: string;
  /** The built browser client, which installed apps import. */
  clientFile: string;
  accounts: Accounts;
  /** The origin at which people reach this server, where a proxy is in between. */
  publicUrl?: string;
  oidc?: OidcSettings;
  /** Takes the config's secrets out. */
  redact<T extends object>(value: T): T;
  log(message: string): void;
}

function accountRoutes({ host, directory, shop }: Workspace, authenticate: Authenticate): Router {
  return Router().use(
    approvalRoutes(host, directory),
    eventRoutes(host, authenticate),
    appRoutes(host, directory),
    historyRoutes(host),
    marketRoutes(shop),
    frameRoutes(host),
    sessionRoutes(host),
  );
}

/** The console and the approver API. */
export async function createWeb(authenticate: Authenticate, options: WebOptions): Promise<Express> {
  const { pages, accounts, oidc, redact, log } = options;
  const ofIssuer = oidc ? [(await import('./oidc/routes.js')).oidcRoutes(oidc, options)] : [];
  const routers = new WeakMap<Workspace, Router>();

  function refuse(error: unknown, _request: Request, response: Response, _next: NextFunction): void {
    const send = (status: number, body: ApiError['error'], headers = {}): void =>
      sendJson(
        response,
        status,
        response.locals.host?.redact({ error: body }) ?? redact({ error: body }),
        headers,
      );
    if (response.headersSent) response.end();
    else if (error instanceof Refusal)
      send(error.status, { code: 'REFUSED', message: error.message }, error.headers);
    else if (error instanceof AppContractError)
      send(STATUS_BY_CODE[error.code] ?? 400, {
        code: error.code,
        message: error.message,
        diagnostic: error.diagnostic,
      });
    else if (error instanceof URIError)
      send(400, { code: 'REFUSED', message: 'The path is not valid percent-encoding.' });
    else {
      log(`The approver API failed: ${messageOf(error)}`);
      send(500, { code: 'INTERNAL', message: "Something went wrong. The gateway's log says what." });
    }
  }

  const app = express();
  // Express's own would round the numbers in a payload.
  app.response.json = function (this: Response, body: unknown) {
    return this.type('json').send(stringifyJson(body));
  };
  return app
    .disable('x-powered-by')
    .disable('etag')
    .use((_request, response, next) => {
      response.set(HEADERS);
      next();
    })
    .use(signInOptionsRoute(oidc), ...ofIssuer)
    .use('/api', signInRoute(accounts))
    .use('/api', async (request, response, next) => {
      const identity = await authenticate(request.headers, 'api');
      Object.assign(response.locals, { identity, approver: identity.name });
      next();
    })
    .use('/api', teamRoutes(accounts.team), async (request, response, next) => {
      const { identity } = response.locals;
      const account = await accountOf(accounts.team, identity, request.get(ACCOUNT_HEADER));
      const workspace = await accounts.enter(account, identity.actor, response);
      const router = routers.get(workspace) ?? accountRoutes(workspace, authenticate);
      routers.set(workspace, router);
      Object.assign(response.locals, { account, host: workspace.host });
      router(request, response, next);
    })
    .use(express.static(pages, { cacheControl: false }))
    .use(() => {
      throw new Refusal(
        404,
        'Nothing is here. "gatehouse serve" has the hub at /mcp, and each app at /apps/<app>/mcp.',
      );
    })
    .use(refuse);
}
