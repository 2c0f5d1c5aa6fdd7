import {
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
  request as send,
} from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { admitHostScript, withHostScript } from './inject.js';

export const COOKIE = 'gatehouse_page';
const HOP_HEADERS = ['connection', 'keep-alive', 'proxy-authorization', 'te', 'trailer', 'upgrade'];

export interface Listener {
  port: number;
  headers: Record<string, string>;
}

const ignore = (): void => undefined; // a pipeline that breaks ends both of its sides, which is all there is to do
const withoutHopHeaders = (headers: OutgoingHttpHeaders): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name, value]) => value && !HOP_HEADERS.includes(name)));

/** Apps check that `Host` and `Origin` name their own listener. Ours were checked before this. */
function forward(
  request: IncomingMessage,
  { port, headers: credential }: Listener,
  extra: OutgoingHttpHeaders = {},
): ClientRequest {
  const { host, origin, referer, cookie } = request.headers;
  const inner = `127.0.0.1:${port}`;
  const headers = withoutHopHeaders({
    ...request.headers,
    host: inner,
    origin: origin && `http://${inner}`,
    referer: referer?.replace(String(host), inner),
    cookie: cookie
      ?.split(/;\s*/)
      .filter((pair) => !pair.startsWith(`${COOKIE}=`))
      .join('; '),
    'accept-encoding': 'identity',
  });
  return send({
    host: '127.0.0.1',
    port,
    method: request.method,
    path: request.url,
    agent: false,
    headers: { ...headers, ...credential, ...extra },
  });
}

function isDocument({ headers }: IncomingMessage, answer: IncomingMessage): boolean {
  const navigates = ['document', 'iframe', undefined].includes(headers['sec-fetch-dest']);
  return (
    navigates &&
    answer.statusCode === 200 &&
    !answer.headers['content-encoding'] &&
    /^text\/html/i.test(answer.headers['content-type'] ?? '')
  );
}

function answerTo(outgoing: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    outgoing
      .once('response', resolve)
      .on('error', reject)
      .once('close', () => reject(new Error('The app gave no answer.')));
  });
}

export async function proxyRequest(
  request: IncomingMessage,
  response: ServerResponse,
  listener: Listener,
): Promise<void> {
  if (response.destroyed) return; // the browser left while the app was starting
  const origin = `http://${request.headers.host}`;
  const outgoing = forward(request, listener);
  request.pipe(outgoing);
  response.once('close', () => outgoing.destroy());
  const answer = await answerTo(outgoing);
  const document = isDocument(request, answer);
  const policies = (answer.headersDistinct['content-security-policy'] ?? []).map((policy) =>
    admitHostScript(policy, origin),
  );
  response.writeHead(answer.statusCode ?? 502, {
    ...withoutHopHeaders({
      ...answer.headers,
      location: answer.headers.location?.replace(`http://127.0.0.1:${listener.port}`, origin),
      ...(document && { 'content-length': undefined }),
    }),
    'content-security-policy': [...policies, "frame-ancestors 'self'"].join(', '),
  });
  response.flushHeaders(); // an event stream may say nothing for a while
  if (document) pipeline(answer, withHostScript(), response, ignore);
  else pipeline(answer, response, ignore);
}

export function proxyUpgrade(
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
  listener: Listener,
): void {
  forward(request, listener, { connection: 'upgrade', upgrade: request.headers.upgrade })
    .on('error', () => socket.destroy())
    .once('response', (answer) => {
      socket.end(`HTTP/1.1 ${answer.statusCode} Refused\r\nconnection: close\r\n\r\n`);
      answer.destroy();
    })
    .once('upgrade', (answer, inner, innerHead) => {
      const lines = answer.rawHeaders.map((part, at) => (at % 2 === 0 ? `${part}: ` : `${part}\r\n`));
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
      socket.write(innerHead);
      inner.write(head);
      pipeline(socket, inner, ignore);
      pipeline(inner, socket, ignore);
    })
    .end();
}
