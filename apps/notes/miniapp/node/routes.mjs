import { readFile } from 'node:fs/promises';
import { unlessMissing } from './files.mjs';
import { readJson, send, sendJson } from './http.mjs';
import { serveMcp } from './mcp.mjs';
import { messageOf, Refusal } from './refusal.mjs';
import { deleteNote } from './tools.mjs';

/** @import { IncomingMessage, RequestListener, ServerResponse } from 'node:http' */
/** @import { Feed } from './feed.mjs' */
/** @import { Illustrator } from './illustrator.mjs' */
/** @import { Store } from './store.mjs' */
/** @typedef {{ store: Store, illustrator: Illustrator, feed: Feed }} App */

const TYPES = new Map([
  ['html', 'text/html'],
  ['css', 'text/css'],
  ['mjs', 'text/javascript'],
  ['svg', 'image/svg+xml'],
]);

/** @param {string} path */
async function clientFile(path) {
  const [, name, ending = ''] = /^\/([a-z-]+\.([a-z]+))$/.exec(path === '/' ? '/index.html' : path) ?? [];
  const type = TYPES.get(ending);
  const bytes = type && (await readFile(new URL(`../client/${name}`, import.meta.url)).catch(unlessMissing));
  if (!bytes) throw new Refusal(404, 'Nothing is here.');
  return { type: `${type}; charset=utf-8`, bytes };
}

/**
 * @param {App} app
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 */
async function route(app, request, response) {
  const { store, illustrator, feed } = app;
  const [path = ''] = String(request.url).split('?');
  if (path === '/mcp') return serveMcp(app, request, response);
  const [, id = '', part] = /^\/notes\/([^/]+)(.*)$/.exec(path) ?? [];
  switch (`${request.method} ${id ? `/notes/:id${part}` : path}`) {
    case 'GET /events':
      return feed.join(response);
    case 'POST /notes':
      return sendJson(response, 201, await store.write({ title: '', text: '' }));
    case 'GET /notes/:id':
      return sendJson(response, 200, await store.read(id));
    case 'PUT /notes/:id':
      return sendJson(response, 200, await store.write({ ...(await readJson(request)), id }));
    case 'DELETE /notes/:id':
      return sendJson(response, 200, await deleteNote(app, { id }));
    case 'GET /notes/:id/picture':
      return send(response, 200, await store.picture(id));
    case 'POST /notes/:id/picture':
      await illustrator.begin(id);
      return sendJson(response, 202, {});
    default:
      return send(response, 200, await clientFile(path));
  }
}

/**
 * The host lets only its own requests reach this listener, so there is no sign-in here.
 * @param {App} app
 * @returns {RequestListener}
 */
export const createHandler = (app) => (request, response) =>
  route(app, request, response).catch((error) =>
    sendJson(response, error instanceof Refusal ? error.status : 500, { message: messageOf(error) }),
  );
