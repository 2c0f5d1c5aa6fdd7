import { readFileSync } from 'node:fs';
import { fixture, sandbox } from './sandbox.js';

/** Writes a Mini App's package into the sandbox, in a folder of its name. */
export function writeMiniApp(
  box,
  {
    name = 'probe',
    entry = readFileSync(fixture('miniapp-entry.mjs'), 'utf8'),
    plugin = {},
    ...manifest
  } = {},
) {
  box.write(`${name}/.minimax-plugin/plugin.json`, {
    schemaVersion: 1,
    name,
    version: '1.0.0',
    description: 'A probe.',
    ...plugin,
  });
  box.write(`${name}/package.json`, { mcode: { schemaVersion: 2, miniApp: './miniapp/miniapp.json' } });
  box.write(`${name}/miniapp/node/entry.mjs`, entry);
  box.write(`${name}/miniapp/miniapp.json`, {
    schemaVersion: 1,
    artifacts: { client: [], node: ['./miniapp/node'] },
    runtime: { kind: 'process', entry: './miniapp/node/entry.mjs' },
    surface: { path: '/' },
    mcpEndpoints: [{ server: name, path: '/mcp' }],
    ...manifest,
  });
}

/** A sandbox with the Mini App `probe`, whose tool `run` is allowed. */
export function miniAppSandbox(app = {}, { apps = [], rules = {}, ...config } = {}, env = {}) {
  const box = sandbox(
    { apps: ['./probe', ...apps], rules: { 'probe/run': 'allow', ...rules }, ...config },
    env,
  );
  writeMiniApp(box, app);
  return box;
}

/**
 * Runs a function inside the app's process, and gives `{ value }` or `{ error }`. The function gets
 * `{ context, state, input, server, plain }`, and sees nothing else of the test.
 */
export async function inside(agent, work, input) {
  const reply = await agent.invoke('run', { source: String(work), input });
  if (reply.status !== 'success') throw new Error(reply.text);
  return reply.data;
}
