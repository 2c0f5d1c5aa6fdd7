import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { serveMcp } from './mcp.mjs';
import { greeting } from './tools.mjs';

const PAGE = new URL('../client/index.html', import.meta.url);

async function route(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://app');
  const send = (type, body) =>
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);
  if (pathname === '/mcp') return serveMcp(request, response);
  if (pathname === '/greeting') return send('text/plain', greeting(searchParams.get('name')));
  if (pathname === '/') return send('text/html', await readFile(PAGE));
  response.writeHead(404).end();
}

/** @param {import('gatehouse-mcp').MiniAppContext} context */
export async function start({ listen, logger }) {
  const server = createServer((request, response) =>
    route(request, response).catch((error) => {
      logger.error(error.stack);
      response.writeHead(500).end('The request failed.');
    }),
  );
  await once(server.listen(listen.port, listen.host), 'listening');
  return { dispose: () => server.close().closeAllConnections() };
}
