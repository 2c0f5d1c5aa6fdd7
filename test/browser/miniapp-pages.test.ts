import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { miniAppSandbox, servedProbe, whereabouts, writeMiniApp } from '../support/miniapp.js';
import { openPage } from '../support/miniapp-page.js';
import { toolProbe } from '../support/miniapp-tools.js';
import { post, toolCall } from '../support/raw.js';
import { AGENT_TOKEN, APPROVER_TOKEN } from '../support/sandbox.js';

const TAG = '<script src="/__mavis/host.js"></script>';

/** Has the app echo each request and WebSocket message, stream at /events, and answer /given as the query says. */
async function servePages({ server, state, input: wsPath }) {
  const { text } = await import('node:stream/consumers');
  const { WebSocketServer } = (await import(wsPath)).default;
  new WebSocketServer({ server }).on('connection', (socket, { headers }) =>
    socket.on('message', (message) => socket.send(`${message} from ${headers.origin}`)),
  );
  state.onRequest = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://app');
    if (pathname === '/events') {
      state.events = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return response.flushHeaders();
    }
    if (pathname === '/raw') return request.socket.end(searchParams.get('bytes'));
    const { method, url, headers } = request;
    if (pathname !== '/given')
      return response.end(JSON.stringify({ method, url, headers, body: await text(request) }));
    const given = JSON.parse(searchParams.get('answer'));
    response.writeHead(given.status ?? 200, { 'content-type': 'text/html', ...given.headers });
    for (const part of given.parts ?? []) await new Promise((resolve) => response.write(part, resolve));
    response.end();
  };
}

async function pageProbe(box = miniAppSandbox()) {
  const probe = await servedProbe(box);
  await probe.value(servePages, createRequire(import.meta.url).resolve('ws'));
  return probe;
}

const failureOf = (socket) => new Promise((resolve) => socket.on('error', resolve));

test('a page opens once, for the signed-in person, on an origin that has nothing of the console', async () => {
  const box = miniAppSandbox({ surface: { path: '/my%20notes' } }, { apps: ['./other', 'hello'] });
  writeMiniApp(box, { name: 'other' });
  const { server } = await pageProbe(box);
  expect((await server.api('/apps/probe/page', {}, AGENT_TOKEN)).status).toBe(403);
  expect((await server.api('/apps/hello/page', {})).status).toBe(404);
  const [page, other] = [await openPage(server), await openPage(server, 'other')];
  expect(page.link.hostname).toMatch(/^probe-\w+\.localhost$/);
  expect(page.opened.text).toContain('url=/my%20notes"');
  expect(page.opened.headers['set-cookie'][0]).toMatch(/HttpOnly; SameSite=Strict$/);

  const token = page.cookie.split('=')[1];
  const statuses = {
    ours: [page.get('/'), 200],
    'the link again': [page.get(page.link.pathname + page.link.search), 401],
    'no cookie': [page.get('/', { cookie: '' }), 401],
    'no cookie, for the script': [page.get('/__mavis/host.js', { cookie: '' }), 401],
    "another app's cookie": [page.get('/', { cookie: other.cookie }), 401],
    "another app's origin": [page.post('/', {}, { origin: other.link.origin }), 403],
    "the console's origin": [page.post('/', {}, { origin: server.url }), 403],
    'a sandboxed frame': [page.post('/', {}, { origin: 'null', 'sec-fetch-site': 'cross-site' }), 403],
    'its own form, under no-referrer': [
      page.post('/', {}, { origin: 'null', 'sec-fetch-site': 'same-origin' }),
      200,
    ],
    'a reserved path': [page.get('/__mavis/anything'), 404],
    'its token, at the console': [server.api('/approvals', undefined, token), 401],
    'its origin, at the console': [post(`${server.url}/api/session`, {}, { origin: page.link.origin }), 403],
  };
  for (const [name, [answer, status]] of Object.entries(statuses))
    expect.soft((await answer).status, name).toBe(status);
  const api = await page.get('/api/approvals', { authorization: `Bearer ${APPROVER_TOKEN}` });
  expect(JSON.parse(api.text)).toMatchObject({ method: 'GET', url: '/api/approvals' });
  for (const headers of [{ cookie: '' }, { origin: other.link.origin }])
    expect((await failureOf(page.socket(headers))).code).toBe('ECONNRESET');
});

test("the app sees its own listener's names, and its answers stream, with the host's script first", async () => {
  const { server, value } = await pageProbe();
  const page = await openPage(server);
  const inner = `127.0.0.1:${(await value(whereabouts)).port}`;
  const sent = { cookie: `theme=dark; ${page.cookie}`, referer: `${page.link.origin}/a` };
  const echo = JSON.parse((await page.post('/save?x=1', { note: 'é' }, sent)).text);
  expect(echo).toMatchObject({
    method: 'POST',
    url: '/save?x=1',
    body: '{"note":"é"}',
    headers: { host: inner, origin: `http://${inner}`, referer: `http://${inner}/a`, cookie: 'theme=dark' },
  });
  expect(echo.headers).not.toHaveProperty('x-gatehouse-run');

  const given = (answer, headers) =>
    page.get(`/given?answer=${encodeURIComponent(JSON.stringify(answer))}`, headers);
  const documents = [
    [['<!DOCTYPE html><p>é'], `<!DOCTYPE html>${TAG}<p>é`],
    [['<!-- a > b --><!doc', 'type html>', '<p>'], `<!-- a > b --><!doctype html>${TAG}<p>`],
    [['<p>Bare'], `${TAG}<p>Bare`],
  ];
  for (const [parts, expected] of documents) expect((await given({ parts })).text).toBe(expected);
  expect((await given({ parts: ['<li>'] }, { 'sec-fetch-dest': 'empty' })).text).toBe('<li>');
  const strict = await given({
    parts: ['<p>'],
    headers: {
      'content-length': 3,
      'content-security-policy': "default-src 'none'; script-src 'unsafe-inline'",
    },
  });
  expect([strict.text, strict.headers['content-security-policy']]).toEqual([
    `${TAG}<p>`,
    `default-src 'none'; script-src 'unsafe-inline' ${page.link.origin}/__mavis/host.js, frame-ancestors 'self'`,
  ]);
  const moved = await given({ status: 302, headers: { location: `http://${inner}/next` } });
  expect(moved.headers.location).toBe(`${page.link.origin}/next`);

  const events = await page.stream('/events');
  await value(async ({ state }) => state.events.write('data: 1\n\n'));
  expect(String(await once(events, 'data'))).toBe('data: 1\n\n');
  events.destroy();
  await expect.poll(() => value(async ({ state }) => state.events.destroyed)).toBe(true);

  const socket = page.socket();
  await once(socket, 'open');
  socket.send('Hello');
  expect(String((await once(socket, 'message'))[0])).toBe(`Hello from http://${inner}`);
  socket.close();

  const raw = async (bytes) => (await page.get(`/raw?bytes=${encodeURIComponent(bytes)}`)).status;
  expect(await raw('Not HTTP')).toBe(502);
  expect(await raw('HTTP/1.1 099 Odd\r\n\r\n')).toBe(502);
  expect(await raw('HTTP/1.1 101 Unasked\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n')).toBe(502);
  expect(await raw('HTTP/1.1 200 OK\r\ntrailer: etag\r\ncontent-length: 0\r\n\r\n')).toBe(200);
  expect(server.output.stderr).not.toMatch(/Error|Warning/);
});

test('signing out of the console closes the page, with its streams and sockets', async () => {
  const box = miniAppSandbox();
  const { server } = await pageProbe(box);
  const terminal = box.terminal('console');
  await expect.poll(() => terminal.output.stdout).toMatch(/signin=[\w-]+\s/);
  const { token } = (
    await server.api('/session', { code: /signin=([\w-]+)/.exec(terminal.output.stdout)[1] })
  ).body;
  const page = await openPage(server, 'probe', token);
  const socket = page.socket();
  await once(socket, 'open');
  const ended = [failureOf(await page.stream('/events')), once(socket, 'close')];
  await server.api('/session', undefined, token, 'DELETE');
  expect((await page.get('/')).status).toBe(401);
  expect(await Promise.all(ended)).toMatchObject([{ code: 'ECONNRESET' }, [1006, {}]]);
});

test('the page can ask for tools, inside a gesture', async () => {
  const { server, asked } = await toolProbe();
  const page = await openPage(server);
  const fetch = async (path, { body }) => new Response((await page.post(path, JSON.parse(body))).text);
  const globals = { window: { fetch }, navigator: { userActivation: { isActive: false } } };
  runInNewContext((await page.get('/__mavis/host.js')).text, globals);
  const { capabilities, tool } = globals.window.mcode.miniapp;
  expect([capabilities.has('tool.request'), capabilities.has('window'), Object.keys(tool)]).toEqual([
    true,
    false,
    ['request'],
  ]);
  await expect(tool.request(['mcp__up__gated'])).rejects.toThrow('invalid_request');
  globals.navigator.userActivation.isActive = true;
  await expect(tool.request([])).rejects.toThrow('invalid_request');
  const permissions = tool.request(['mcp__up__gated']);
  await server.approve((await asked())[0].id);
  expect(await permissions).toEqual({ mcp__up__gated: 'allow' });
});

test("pages take over neither an offer of HTTP/2 nor a person's own name under .localhost", async () => {
  const box = miniAppSandbox({}, { http: { allowedHosts: ['gatehouse.localhost'] } });
  const { server } = await pageProbe(box);
  const call = toolCall({
    app: 'probe',
    id: 'run',
    parameters: { source: 'async () => 1', pad: 'x'.repeat(200_000) },
  });
  const offer = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
  const headers = {
    ...offer,
    authorization: `Bearer ${AGENT_TOKEN}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  for (let round = 0; round < 12; round++) {
    const sent = request(`${server.url}/mcp`, { method: 'POST', headers, agent }).end(JSON.stringify(call));
    const [response] = await once(sent, 'response');
    expect((await json(response)).result.structuredContent.data).toEqual({ value: 1 });
  }
  expect(server.output.stderr).not.toContain('Warning');
  const page = await openPage(server);
  expect(JSON.parse((await page.post('/', 'Kept', offer)).text).body).toBe('"Kept"');
  expect((await post(`${server.url}/mcp`, call, { host: 'gatehouse.localhost' })).status).toBe(200);
});
