import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { WebOptions } from './access.js';
import type { Authenticate } from './authentication.js';
import { isForAppPage, isForFrame } from './page-address.js';
import type { AppPages } from './pages/index.js';

/** All that is served to browsers. Each part is loaded at the first request for it; most processes never get one. */
export class LazyWeb {
  #console?: Promise<RequestListener>;
  #pages?: Promise<AppPages>;

  constructor(
    private readonly authenticate: Authenticate,
    private readonly options: WebOptions,
  ) {}

  /** The console and the approver API. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (isForFrame(request))
      return (await import('./pages/index.js')).answerFrame(this.options, request, response);
    this.#console ??= import('./web.js').then(({ createWeb }) => createWeb(this.authenticate, this.options));
    (await this.#console)(request, response);
  }

  /** Has a server give Mini Apps' pages by their host names, and all other requests to `answer`. */
  route(server: Server, answer: RequestListener): Server {
    return server
      .on('request', async (request, response) =>
        isForAppPage(request)
          ? (await this.#appPages()).answer(request, response)
          : answer(request, response),
      )
      .on('upgrade', async (request: IncomingMessage, socket: Duplex, head: Buffer) => {
        if (isForAppPage(request) && request.headers.upgrade?.toLowerCase() === 'websocket') {
          socket.on('error', () => socket.destroy());
          return (await this.#appPages()).upgrade(request, socket, head);
        }
        // Some HTTP clients offer an upgrade with every request. It is put back without the offer.
        const lines = request.rawHeaders.flatMap((name, at, all) =>
          at % 2 === 0 && name.toLowerCase() !== 'upgrade' ? `${name}: ${all[at + 1]}\r\n` : [],
        );
        socket.unshift(
          Buffer.concat([
            Buffer.from(
              `${request.method} ${request.url} HTTP/${request.httpVersion}\r\n${lines.join('')}\r\n`,
              'latin1',
            ),
            head,
          ]),
        );
        server.emit('connection', socket);
      });
  }

  #appPages(): Promise<AppPages> {
    this.#pages ??= import('./pages/index.js').then(({ AppPages }) => new AppPages(this.options.accounts));
    return this.#pages;
  }
}
