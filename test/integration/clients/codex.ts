import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { agentOf } from '../../support/clients.js';
import { realClient } from './launch.js';

function toml(value) {
  if (typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${key} = ${toml(inner)}`);
  return `{ ${pairs.join(', ')} }`;
}

/** Drives `codex app-server`, which calls tools without a model. `entry` is one of its `mcp_servers`. */
export function connectCodex(entry) {
  return driveCodex(
    realClient('codex').start('app-server', '--config', `mcp_servers.gateway=${toml(entry)}`),
    'gateway',
  );
}

/** Calls the tools of the `server` that a running `codex app-server` knows by that name. */
export async function driveCodex(codex, server) {
  // Killing the launcher would leave the real program running.
  onTestFinished(async () => {
    codex.child.stdin.end();
    await codex.exited;
  });

  const messages = () =>
    codex.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  // Codex shows the link to a review as a prompt, and holds the call until its user has answered.
  createInterface({ input: codex.child.stdout }).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    if (method === 'mcpServer/elicitation/request')
      codex.type(JSON.stringify({ id, result: { action: 'cancel' } }));
  });
  let lastId = 0;
  async function request(method, params) {
    const id = ++lastId;
    const response = () => messages().find((message) => message.id === id && !message.method);
    codex.type(JSON.stringify({ id, method, params }));
    await expect.poll(response, { message: `Codex did not answer ${method}` }).toBeDefined();
    const { result, error } = response();
    if (error) throw new Error(`Codex refused ${method}: ${error.message}\n${codex.output.stderr}`);
    return result;
  }

  await request('initialize', { clientInfo: { name: 'gatehouse-checks', version: '1.0.0' } });
  codex.type(JSON.stringify({ method: 'initialized' }));
  const { thread } = await request('thread/start', { ephemeral: true });
  return agentOf({
    callTool: ({ name, arguments: input }) =>
      request('mcpServer/tool/call', {
        threadId: thread.id,
        server,
        tool: name,
        arguments: input,
      }),
  });
}
