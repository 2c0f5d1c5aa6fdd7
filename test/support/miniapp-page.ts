import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';

/** Follows the console's link to an app's page as a browser would, with the name resolved to 127.0.0.1. */
export async function openPage(server, app = 'probe', token = undefined) {
  const link = new URL((await server.api(`/apps/${app}/page`, {}, token)).body.url);
  const jar = {};
  const headersOf = (headers) => ({ host: link.host, ...jar, ...headers });
  async function stream(path, headers = {}, { method = 'GET', body } = {}) {
    const options = { host: '127.0.0.1', port: link.port, path, method, agent: false };
    const [response] = await once(request({ ...options, headers: headersOf(headers) }).end(body), 'response');
    return response;
  }
  async function get(...asked) {
    const response = await stream(...asked);
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  const opened = await get(link.pathname + link.search);
  [jar.cookie] = opened.headers['set-cookie'][0].split(';');
  return {
    link,
    opened,
    cookie: jar.cookie,
    stream,
    get,
    post: (path, body, headers) =>
      get(path, { origin: link.origin, ...headers }, { method: 'POST', body: JSON.stringify(body) }),
    socket: (headers) =>
      new WebSocket(`ws://127.0.0.1:${link.port}/live`, {
        headers: headersOf({ origin: link.origin, ...headers }),
      }),
  };
}
