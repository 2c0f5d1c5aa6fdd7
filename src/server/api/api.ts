import express, { type Express, type NextFunction, type Request, type Response } from 'express';
import type { ApplicationHost } from '../../host/host.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import type { Authenticate } from '../authentication.js';
import { Refusal, sendJson } from '../responses.js';
import { approvalRoutes } from './approvals.js';

const STATUS_BY_CODE: Record<string, number> = {
  INVALID_TASK: 404,
  UNKNOWN_APP: 404,
  UNKNOWN_RULE: 404,
  STALE_PLAN: 409,
  STORE_UNAVAILABLE: 503,
};

/** The approver API. */
export function createApi(
  host: ApplicationHost,
  authenticate: Authenticate,
  log: (message: string) => void,
): Express {
  function refuse(error: unknown, _request: Request, response: Response, _next: NextFunction): void {
    const send = (status: number, code: string, message: string, headers = {}): void =>
      sendJson(response, status, { error: { code, message } }, headers);
    if (error instanceof Refusal) send(error.status, 'REFUSED', error.message, error.headers);
    else if (error instanceof AppContractError)
      send(STATUS_BY_CODE[error.code] ?? 400, error.code, error.message);
    else if (error instanceof URIError) send(400, 'REFUSED', 'The path is not valid percent-encoding.');
    else {
      log(`The approver API failed: ${messageOf(error)}`);
      send(500, 'INTERNAL', "Something went wrong. The gateway's log says what.");
    }
  }

  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use('/api', (request, response, next) => {
      response.set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
      response.locals.approver = authenticate(request.headers, 'approver').name;
      next();
    })
    .use('/api', approvalRoutes(host))
    .use(() => {
      throw new Refusal(404, 'Nothing is here. The hub is at /mcp, and an app at /apps/<app>/mcp.');
    })
    .use(refuse);
}
