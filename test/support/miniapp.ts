import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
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
 * `{ context, state, input, server, plain, note }`, and sees nothing else of the test.
 */
export async function inside(agent, work, input) {
  const source = String(work).replaceAll('__vite_ssr_dynamic_import__', 'import'); // as Vitest rewrote it
  const reply = await agent.invoke('run', { source, input });
  if (reply.status !== 'success') throw new Error(reply.text);
  return reply.data;
}

/** A serving gateway with `probe`. `value` is `inside` for work that must not throw. */
export async function servedProbe(box) {
  const server = await box.serve();
  const agent = await server.connect('probe');
  const run = (work, input) => inside(agent, work, input);
  async function value(work, input) {
    const outcome = await run(work, input);
    expect(outcome.error).toBeUndefined();
    return outcome.value;
  }
  return {
    box,
    server,
    agent,
    run,
    value,
    call: (name, input = {}) =>
      run(({ context, input }) => context.tool.call(input.name, input.input), { name, input }),
    async grant(values) {
      const path = '/apps/probe/configuration';
      const { revision, values: before } = (await server.api(path)).body;
      const change = { revision, values: { ...before, ...values } };
      expect((await server.api(path, change, undefined, 'PUT')).status).toBe(200);
    },
    /** Waits for the inbox to hold this many requests, and gives them. */
    async asked(count = 1) {
      await expect.poll(server.waiting).toHaveLength(count);
      return server.waiting();
    },
  };
}

/** The lines that an app has written to `life` in its `dataDir`. */
export const lifeIn = (dataDir) => readFileSync(join(dataDir, 'life'), 'utf8').trim().split('\n');

export const whereabouts = async ({ context: { dataDir, pluginRoot, listen } }) => ({
  pid: process.pid,
  dataDir,
  pluginRoot,
  port: listen.port,
});

/** What an app catches. */
export const failure = (code, disposition = 'not_dispatched', retryable = false) => ({
  error: { code, disposition, retryable, isError: true },
});
