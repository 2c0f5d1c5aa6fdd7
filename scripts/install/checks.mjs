import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { run } from '../run.mjs';

const TSC = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');

const commandIn = (project) => join(project, 'node_modules', '.bin', 'gatehouse');
const gatehouse = ({ project, user, env }, ...args) => run(commandIn(project), args, { cwd: user, env });

/** The same install, with a config of its own. */
function withConfig(install, config) {
  const file = join(install.user, 'other.config.json');
  writeFileSync(file, JSON.stringify(config));
  return { ...install, env: { ...install.env, GATEHOUSE_CONFIG: file } };
}

/** One call to the installed command, as a client makes it. */
async function invoke({ project, user, env }, app, id, parameters) {
  const command = commandIn(project);
  const client = new Client({ name: 'install-check', version: '1.0.0' });
  try {
    await client.connect(new StdioClientTransport({ command, args: ['stdio', app], cwd: user, env }));
    const result = await client.callTool({ name: 'invoke_capability', arguments: { id, parameters } });
    return result.structuredContent ?? JSON.parse(result.content[0].text);
  } finally {
    await client.close();
  }
}

export const CHECKS = {
  async 'hello greets over stdio'(install) {
    const reply = await invoke(install, 'hello', 'greet', { name: 'Ada' });
    assert.equal(reply.text, 'Hello, Ada!');
  },

  async 'a gated call of a loose .ts module is stored and waits'(install) {
    const reply = await invoke(install, 'mail', 'send', { to: 'ada@example.com' });
    assert.equal(reply.status, 'needs-approval', reply.text);
    assert.ok(existsSync(join(install.env.GATEHOUSE_HOME, 'gatehouse.db')), 'No store was written.');
    assert.ok(!existsSync(join(install.user, 'outbox')), 'The call ran without approval.');
  },

  async 'images renders a PNG'(install) {
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="16"><circle r="8"/></svg>';
    const reply = await invoke(install, 'images', 'render', { svg });
    assert.equal(reply.status, 'success', reply.text);
    assert.equal(readFileSync(reply.data.path).toString('latin1', 1, 4), 'PNG');
    assert.deepEqual([reply.data.width, reply.data.height], [32, 16]);
  },

  async 'notes, a Mini App, answers from its own process'(install) {
    const reply = await invoke(install, 'notes', 'list', {});
    assert.equal(reply.status, 'success', reply.text);
  },

  async "the README's app runs as it is printed"(install) {
    const [, source] = /```ts\r?\n(.*?)```/s.exec(readFileSync('README.md', 'utf8'));
    writeFileSync(join(install.user, 'readme.ts'), source);
    const allowed = withConfig(install, { apps: ['./readme.ts'], rules: { 'mail/send': 'allow' } });
    const reply = await invoke(allowed, 'mail', 'send', { to: 'ada@example.com', body: 'Hello' });
    assert.equal(reply.status, 'success', reply.text);
  },

  // Templates, Ajv and TUF are all loaded late, so no other check would miss them.
  'a template is created, packed and published'(install) {
    gatehouse(install, 'app', 'create', 'flyer', '--kind', 'static');
    gatehouse(install, 'app', 'pack', 'flyer', '--out', 'flyer.spkg');
    gatehouse(install, 'market', 'init', 'market', '--keys', 'keys');
    const printed = gatehouse(install, 'market', 'publish', 'market', 'flyer.spkg', '--keys', 'keys');
    assert.match(printed, /^Published flyer /);
  },

  'the four entries import and work together'({ project, env }) {
    assert.equal(run(process.execPath, ['entries.mjs'], { cwd: project, env }), 'Hello, Ada!\n');
  },

  'a TypeScript consumer type-checks'({ project }) {
    run(process.execPath, [TSC, '--project', project]);
  },
};
