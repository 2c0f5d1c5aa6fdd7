import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import type { AppPage } from '../../host/index.js';
import { messageOf } from '../../sdk/index.js';
import type { Connection, OpenPageAccess, PageAccess } from '../access.js';
import { OPEN_PATH, pageHostname } from '../page-address.js';
import { readJson } from '../requests.js';
import { Refusal, sendJson, sendText } from '../responses.js';
import { hostScript, SCRIPT_PATH, TOOL_REQUEST_PATH } from './host-script.js';
import { COOKIE, proxyRequest, proxyUpgrade } from './proxy.js';

const RECHECK_MS = 5000;
const NOT_SIGNED_IN = 'Open this app from the Apps page of the Gatehouse console.';

interface FoundPage {
  sessions: PageAccess['sessions'];
  appId: string;
  page: AppPage;
}

const cookieOf = ({ headers }: IncomingMessage): string =>
  new RegExp(`(?:^|; )${COOKIE}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1] ?? '';

/** Mini Apps' pages. Each has a host name of its own under `.localhost`, and so its own origin and cookies. */
export class AppPages {
  constructor(private readonly openAccount: OpenPageAccess) {}

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const [path, query] = String(request.url).split('?');
      const code = path === OPEN_PATH ? (new URLSearchParams(query).get('code') ?? '') : undefined;
      const found = await this.#find(request, code ?? cookieOf(request), response);
      if (code !== undefined) return await this.#open(found, code, response);
      await this.#admit(found, request, response);
      const { page } = found;
      if (path === SCRIPT_PATH)
        return sendText(response, 200, 'text/javascript', hostScript(page.capabilities));
      if (path === TOOL_REQUEST_PATH && request.method === 'POST')
        return await this.#requestTools(page, request, response);
      await proxyRequest(request, response, await page.connect());
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendText(response, error instanceof Refusal ? error.status : 502, 'text/plain', messageOf(error));
    }
  }

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    try {
      const found = await this.#find(request, cookieOf(request), socket);
      await this.#admit(found, request, socket);
      proxyUpgrade(request, socket, head, await found.page.connect());
    } catch {
      socket.destroy(); // a WebSocket's client is told no reason anyway
    }
  }

  /** The `secret` only says in which account to look. */
  async #find({ headers, url }: IncomingMessage, secret: string, connection: Connection): Promise<FoundPage> {
    const { host: name = '', origin } = headers;
    // Under "Referrer-Policy: no-referrer", a page's own forms and beacons have the origin "null".
    const isOwn =
      origin === undefined ||
      origin === `http://${name}` ||
      (origin === 'null' && headers['sec-fetch-site'] === 'same-origin');
    if (!isOwn || !url?.startsWith('/'))
      throw new Refusal(403, 'Requests from a page of another origin are refused.');
    const access = await this.openAccount(secret, connection);
    if (!access) throw new Refusal(401, NOT_SIGNED_IN);
    const { apps } = access;
    await apps.refresh();
    const appId = apps.list().find(({ id }) => pageHostname(access, id) === name.replace(/:\d+$/, ''))?.id;
    const page = appId && apps.page(appId);
    if (!page) throw new Refusal(401, NOT_SIGNED_IN);
    return { sessions: access.sessions, appId, page };
  }

  /** A stream that is open when the person signs out is ended too. */
  async #admit(
    { sessions, appId }: FoundPage,
    request: IncomingMessage,
    connection: ServerResponse | Duplex,
  ): Promise<void> {
    const isSignedIn = (): Promise<boolean> => sessions.isSignedIn(cookieOf(request), appId);
    if (!(await isSignedIn())) throw new Refusal(401, NOT_SIGNED_IN);
    const recheck = setInterval(
      async () => (await isSignedIn().catch(() => true)) || connection.destroy(),
      RECHECK_MS,
    ).unref();
    if (connection.destroyed) clearInterval(recheck);
    else connection.once('close', () => clearInterval(recheck));
  }

  /** A redirect would still count as coming from the console's site, and a strict cookie would not go with it. */
  async #open(
    { sessions, appId, page: { path } }: FoundPage,
    code: string,
    response: ServerResponse,
  ): Promise<void> {
    const token = await sessions.signIn(code, appId);
    if (!token) throw new Refusal(401, NOT_SIGNED_IN);
    const cookie = `${COOKIE}=${token}; Path=/; HttpOnly; SameSite=Strict`;
    sendText(
      response,
      200,
      'text/html',
      `<!doctype html><meta http-equiv="refresh" content="0;url=${new URL(path, 'http://page').pathname}">`,
      { 'set-cookie': cookie },
    );
  }

  async #requestTools(page: AppPage, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { names } = await readJson(request, z.object({ names: z.unknown().optional() }));
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    sendJson(response, 200, await page.requestTools(names, gone.signal));
  }
}
