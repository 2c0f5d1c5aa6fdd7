import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { ApplicationHost } from '../host/host.js';
import type { Authenticate } from './authentication.js';
import type { WebOptions } from './web.js';

/** Loads Express at the first request for it. Most processes never get one. */
export function lazyWeb(
  host: ApplicationHost,
  authenticate: Authenticate,
  options: WebOptions,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  let web: Promise<RequestListener> | undefined;
  return async (request, response) => {
    web ??= import('./web.js').then(({ createWeb }) => createWeb(host, authenticate, options));
    (await web)(request, response);
  };
}
