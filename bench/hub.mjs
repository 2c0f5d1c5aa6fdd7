import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { CLI, connect, nodeRunning, scratch } from './support/scratch.mjs';
import { spread, timeEach } from './support/timing.mjs';

const PRODUCTS = 'alder birch cedar elm fir hazel larch maple oak pine'.split(' ');
const listedBytes = async (client) => Buffer.byteLength(JSON.stringify((await client.listTools()).tools));
const hubOver = (mcpServers) =>
  connect({ ...nodeRunning(CLI, 'stdio'), env: scratch({ apps: [], mcpServers }).env });

async function thousandTools() {
  const hub = await hubOver(
    Object.fromEntries(
      PRODUCTS.map((name) => [name, nodeRunning(resolve('bench/servers/many-tools.mjs'), name)]),
    ),
  );
  const search = async (n) => {
    const app = PRODUCTS[n % PRODUCTS.length];
    const { structuredContent } = await hub.callTool({
      name: 'get_capabilities',
      arguments: { query: `archive an invoice in ${app}` },
    });
    assert.deepEqual(
      [structuredContent.capabilities[0].app, structuredContent.capabilities[0].id],
      [app, 'archive_invoice'],
    );
  };
  await search(0); // starts the servers and builds the index
  const rows = [
    ['Hub with 1,000 tools: tools/list', `${await listedBytes(hub)} bytes`],
    ['Hub with 1,000 tools: a search, over stdio', spread(await timeEach(200, search))],
  ];
  await hub.close();
  return rows;
}

async function contextBytes() {
  const official = (name, ...args) =>
    nodeRunning(resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args);
  const servers = {
    filesystem: official('filesystem', scratch({}).dir),
    memory: official('memory'),
    everything: official('everything'),
  };
  const rows = [];
  for (const [name, open] of [
    ...Object.entries(servers).map(([id, launch]) => [`server-${id}`, () => connect(launch)]),
    ['the hub over all three', () => hubOver(servers)],
  ]) {
    const client = await open();
    rows.push([`tools/list of ${name}`, `${await listedBytes(client)} bytes`]);
    await client.close();
  }
  return rows;
}

export default async function hub() {
  return [...(await thousandTools()), ...(await contextBytes())];
}
