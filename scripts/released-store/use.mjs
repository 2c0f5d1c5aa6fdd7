import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import sharp from 'sharp';
import { configWith, PASSWORD, SECRET_KEY } from '../../test/fixtures/released-store/setup.mjs';

const TOKENS = {
  GATEHOUSE_TOKEN: 'the-agent-token-of-this-script',
  GATEHOUSE_APPROVER_TOKEN: 'the-approver-token-of-this-script',
};

/** Stands in for an image provider, and serves the market in `dir`. */
async function startServices(dir) {
  const png = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
  const server = createServer(async ({ method, url }, response) => {
    if (method === 'POST')
      return response.end(JSON.stringify({ data: [{ b64_json: png.toString('base64') }] }));
    const content = await readFile(join(dir, 'market', url)).catch(() => undefined);
    return response.writeHead(content ? 200 : 404).end(content);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Calls as an agent, a person and an app's page do. Gives the ids of the tasks. */
async function makeCalls(url) {
  const api = async (path, body) => {
    const response = await fetch(`${url}/api${path}`, {
      method: body ? 'POST' : 'GET',
      headers: {
        authorization: `Bearer ${TOKENS.GATEHOUSE_APPROVER_TOKEN}`,
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  const client = new Client({ name: 'released-client', version: '1.0.0' });
  const requestInit = { headers: { authorization: `Bearer ${TOKENS.GATEHOUSE_TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  const invoke = async (input) =>
    (await client.callTool({ name: 'invoke_capability', arguments: input })).structuredContent;
  const ask = async (app, id, parameters, requestId) =>
    (await invoke({ app, id, parameters, requestId })).runId;
  const decide = async (task, decision) => {
    const { digest } = (await api('/approvals')).approvals.find(({ id }) => id === task);
    await api(`/approvals/${task}`, { decision: 'approve', digest, ...decision });
    await invoke({ id: 'gatehouse.task', parameters: { task, wait: 30 } });
    return task;
  };
  for (const app of ['flyer', 'retired']) {
    const { edition } = await api(`/apps/${app}/frame`, {});
    const params = { key: 'draft', value: `of ${app}`, revision: 0 };
    await api(`/apps/${app}/frame/requests`, { edition, method: 'storage.put', params });
  }
  await decide(await ask('retired', 'echo', { text: 'old' }), { remember: 'always' });
  await decide(await ask('diary', 'sign', { text: 'Ada' }), { remember: 'always' });
  const tasks = {
    done: await decide(await ask('diary', 'write', { text: 'Monday' }, 'monday')),
    denied: await decide(await ask('diary', 'erase', { text: 'all' }), { decision: 'deny' }),
    image: await decide(await ask('images', 'generate', { prompt: 'A teal square' })),
    waitingAtServer: await ask('diary', 'write', { text: 'Tuesday' }),
    waitingAtPackage: await ask('flyer', 'echo', { text: 'Hello' }),
  };
  await client.close();
  return tasks;
}

/** Uses the Gatehouse that is built in `checkout`, with its home in `dir`. Gives what a test must know of that. */
export async function use(checkout, dir, store) {
  const services = await startServices(dir);
  const config = join(dir, 'mcp.config.json');
  await writeFile(
    config,
    JSON.stringify({
      ...configWith(join(checkout, 'test/fixtures/vault-app.ts')),
      store,
      images: { provider: 'openai', model: 'a-model', baseUrl: `${services}/v1` },
      market: { url: services, trustedRoot: './market/metadata/root.json' },
    }),
  );
  const cli = join(checkout, 'dist/cli.js');
  const env = {
    ...TOKENS,
    PATH: process.env.PATH,
    HOME: dir,
    BROWSER: 'none',
    GATEHOUSE_HOME: join(dir, 'home'),
    GATEHOUSE_CONFIG: config,
    GATEHOUSE_SECRET_KEY: SECRET_KEY,
  };
  const gatehouse = async (line, input) => {
    const running = promisify(execFile)(process.execPath, [cli, ...line.split(' ')], { env, cwd: dir });
    running.child.stdin.end(input);
    return (await running).stdout.trim();
  };

  await gatehouse('market init market --keys keys');
  for (const app of ['flyer', 'retired']) {
    await gatehouse(`app create ${app} --kind static`);
    await gatehouse(`app pack ${app} --out ${app}.spkg`);
    await gatehouse(`market publish market ${app}.spkg --keys keys`);
    await gatehouse(`app install ${app}`);
  }
  await gatehouse('config careless region=us --secret password', PASSWORD);
  const tokens = {
    valid: await gatehouse('tokens create valid --account team --days 30'),
    revoked: await gatehouse('tokens create revoked --account team'),
  };
  await gatehouse('tokens revoke revoked');

  const gateway = spawn(process.execPath, [cli, 'serve', '--port', '0'], {
    env,
    cwd: dir,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let tasks;
  try {
    const [line] = await once(createInterface(gateway.stdout), 'line');
    tasks = await makeCalls(/serving on (\S+)/.exec(line)[1]);
  } finally {
    gateway.kill();
    await once(gateway, 'exit');
  }
  await gatehouse('app uninstall retired');
  return { madeAt: Date.now(), tasks, tokens };
}
