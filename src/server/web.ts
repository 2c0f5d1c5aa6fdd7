import express, { type Express, type NextFunction, type Request, type Response } from 'express';
import type { ApplicationHost } from '../host/host.js';
import { AppContractError, type Diagnostic, messageOf } from '../sdk/errors.js';
import { approvalRoutes } from './api/approvals.js';
import { type AppDirectory, appRoutes } from './api/apps.js';
import { eventRoutes } from './api/events.js';
import { frameRoutes } from './api/frames.js';
import { historyRoutes } from './api/history.js';
import { marketRoutes, type Shop } from './api/market.js';
import { signInRoute, signOutRoute } from './api/sessions.js';
import type { Authenticate } from './authentication.js';
import { Refusal, sendJson } from './responses.js';

const STATUS_BY_CODE: Record<string, number> = {
  INVALID_TASK: 404,
  UNKNOWN_APP: 404,
  UNKNOWN_RULE: 404,
  NO_CONFIGURATION: 404,
  STALE_PLAN: 409,
  APP_BUSY: 409,
  STALE_CONFIGURATION: 409,
  CONFIGURATION_VERSION: 409,
  STORE_UNAVAILABLE: 503,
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
  directory: AppDirectory;
  shop(): Promise<Shop>;
  log(message: string): void;
}

/** The console and the approver API. */
export function createWeb(
  host: ApplicationHost,
  authenticate: Authenticate,
  { pages, directory, shop, log }: WebOptions,
): Express {
  function refuse(error: unknown, _request: Request, response: Response, _next: NextFunction): void {
    const send = (status: number, body: ApiError['error'], headers = {}): void =>
      sendJson(response, status, host.redact({ error: body }), headers);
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

  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use((_request, response, next) => {
      response.set(HEADERS);
      next();
    })
    .use('/api', signInRoute(host))
    .use('/api', async (request, response, next) => {
      response.locals.approver = (await authenticate(request.headers, 'approver')).name;
      next();
    })
    .use(
      '/api',
      approvalRoutes(host, directory),
      eventRoutes(host, authenticate),
      appRoutes(host, directory),
      historyRoutes(host),
      marketRoutes(shop),
      frameRoutes(host),
      signOutRoute(host),
    )
    .use(express.static(pages, { cacheControl: false }))
    .use(() => {
      throw new Refusal(
        404,
        'Nothing is here. "gatehouse serve" has the hub at /mcp, and each app at /apps/<app>/mcp.',
      );
    })
    .use(refuse);
}
