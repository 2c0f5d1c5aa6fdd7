import { existsSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { inside, miniAppSandbox, servedProbe, whereabouts, writeMiniApp } from '../support/miniapp.js';
import { isAlive } from '../support/processes.js';

test('an app runs from a copy, with a small environment and only the clients that it declares', async () => {
  const others = {
    tools: { toolAccess: ['call'] },
    connectors: { hostConnectorAccess: { providers: ['notion'] } },
  };
  const box = miniAppSandbox(
    { toolAccess: [], agentAccess: [], hostConnectorAccess: { providers: [] } },
    { apps: ['./tools', './connectors'], rules: { '*/run': 'allow' } },
    { OPENAI_API_KEY: 'not-for-mini-apps' },
  );
  for (const [name, app] of Object.entries(others)) writeMiniApp(box, { name, ...app });
  box.write('probe/sounds/chime.txt', 'ding');
  const { server, value } = await servedProbe(box);
  expect((await server.api('/apps')).body.apps.map(({ state }) => state)).toEqual(['idle', 'idle', 'idle']);

  const seen = await value(async ({ context }) => {
    const { readFileSync, writeFileSync } = await import('node:fs');
    writeFileSync(`${context.pluginRoot}/scribble`, '');
    return {
      ...context,
      signal: [context.signal instanceof AbortSignal, context.signal.aborted],
      logger: Object.keys(context.logger),
      capabilities: ['tool', 'tool.request', 'hostConnector', 'window', 'made.up'].map(
        context.capabilities.has,
      ),
      chime: readFileSync(`${context.pluginRoot}/sounds/chime.txt`, 'utf8'),
      replaced: Reflect.set(context, 'dataDir', '/'),
      env: Object.keys(process.env).filter((name) => !name.startsWith('__CF')),
    };
  });
  expect(seen).toEqual({
    pluginId: 'probe',
    pluginRoot: expect.stringContaining(box.home),
    dataDir: expect.stringContaining(box.home),
    listen: { host: '127.0.0.1', port: expect.any(Number) },
    signal: [true, false],
    logger: ['debug', 'info', 'warn', 'error'],
    capabilities: [true, true, true, false, false],
    chime: 'ding',
    replaced: false,
    env: ['PATH', 'HOME'],
  });
  expect(existsSync(box.path('probe/scribble'))).toBe(false);
  expect(statSync(seen.dataDir).mode & 0o777).toBe(0o700);

  const clients = async ({ context }) => [
    ['tool', 'hostConnector', 'agent'].filter((name) => name in context),
    context.dataDir,
  ];
  const [tools, connectors] = await Promise.all(
    Object.keys(others).map(async (name) => (await inside(await server.connect(name), clients)).value),
  );
  expect([tools[0], connectors[0]]).toEqual([['tool'], ['hostConnector']]);
  expect(new Set([seen.dataDir, tools[1], connectors[1]]).size).toBe(3);
});

test('every server of the app refuses other callers, and the app never sees the credential', async () => {
  const { value } = await servedProbe(miniAppSandbox());
  const { port } = await value(whereabouts);
  const secondPort = await value(async ({ server, state }) => {
    const { createServer } = await import('node:http');
    state.seen = [];
    const note = ({ url, headers, headersDistinct, rawHeaders }) =>
      state.seen.push({ url, names: [Object.keys(headers), Object.keys(headersDistinct), rawHeaders] });
    server.on('request', note).on('upgrade', note);
    const second = createServer(note);
    await new Promise((resolve) => second.listen(0, '127.0.0.1', resolve));
    return second.address().port;
  });
  const statuses = await Promise.all([
    fetch(`http://127.0.0.1:${port}/`),
    fetch(`http://127.0.0.1:${port}/mcp`, { method: 'POST', body: '{}' }),
    fetch(`http://127.0.0.1:${port}/`, { headers: { 'x-gatehouse-run': 'x'.repeat(43) } }),
    fetch(`http://127.0.0.1:${port}/__mavis/ready`),
    fetch(`http://127.0.0.1:${secondPort}/`),
  ]);
  expect(statuses.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
  const refused = await new Promise((resolve) =>
    new WebSocket(`ws://127.0.0.1:${port}/`).on('error', resolve),
  );
  expect(refused.code).toBe('ECONNRESET');

  const seen = await value(async ({ state }) => state.seen);
  expect([...new Set(seen.map(({ url }) => url))]).toEqual(['/mcp']);
  expect(JSON.stringify(seen)).not.toMatch(/x-gatehouse/i);
});

test('the logger cuts at 4,096 units and keeps only keys, and a flood holds nothing up', async () => {
  const { server, value } = await servedProbe(miniAppSandbox());
  await value(async ({ context: { logger } }) => {
    for (const level of ['debug', 'info', 'warn']) logger[level]('seen', { who: 'a private value', n: 1 });
    logger.error(`${'😀'.repeat(2048)}cut`);
  });
  await expect.poll(() => server.output.stderr).toContain(`probe error: ${'😀'.repeat(2048)}\n`);
  for (const level of ['debug', 'info', 'warn'])
    expect(server.output.stderr).toContain(`probe ${level}: seen {who, n}\n`);
  expect(server.output.stderr).not.toContain('a private value');

  const { pid } = await value(whereabouts);
  await value(async ({ context }) => {
    setInterval(() => {
      for (let line = 0; line < 1000; line++) context.logger.info('flood');
      console.log('x'.repeat(1000));
      console.error('x'.repeat(1000));
    }, 1);
  });
  await expect.poll(() => server.output.stderr).toContain('logs too fast');
  expect((await value(whereabouts)).pid).toBe(pid);
  server.child.kill('SIGTERM');
  const { code, stderr } = await server.exited;
  expect([code, isAlive(pid)]).toEqual([0, false]);
  expect(stderr.length).toBeLessThan(100_000);
});
