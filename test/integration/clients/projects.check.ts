import { expect, test } from 'vitest';
import { officialServer, runIn, track } from '../../support/client-files.js';
import { sandbox } from '../../support/sandbox.js';
import { driveClaude } from './claude.js';
import { driveCodex } from './codex.js';
import { realClient } from './launch.js';

const PROJECTS = ['shop', 'blog'];

function twoProjects() {
  const box = sandbox({ apps: [], approvals: { mode: 'full' } });
  for (const name of PROJECTS) box.write(`${name}/README.md`, name);
  return box;
}

test('after setup, Codex has its server write in the project that it was started in', async () => {
  const box = twoProjects();
  const { command, args } = officialServer('filesystem', '.');
  await realClient('codex', box.dir).run('mcp', 'add', 'files', '--', command, ...args);
  expect((await runIn(box, 'shop', 'setup', '--yes')).code).toBe(0);
  for (const name of PROJECTS) {
    const codex = realClient('codex', box.dir, {}, box.path(name));
    const agent = await driveCodex(codex.start('app-server'), 'gatehouse');
    await agent.invoke('write_file', { path: 'README.md', content: `from ${name}` }, { app: 'files' });
  }
  expect(PROJECTS.map((name) => box.read(`${name}/README.md`))).toEqual(['from shop', 'from blog']);
});

test('after setup, Claude Code has its server write in the project that it was started in', async () => {
  const box = twoProjects();
  const { command, args } = officialServer('filesystem', '.');
  await realClient('claude', box.dir).run('mcp', 'add', '--scope', 'user', 'files', '--', command, ...args);
  expect((await runIn(box, 'shop', 'setup', '--yes')).code).toBe(0);
  for (const name of PROJECTS) {
    const agent = await driveClaude(realClient('claude', box.dir, {}, box.path(name)), 'gatehouse');
    await agent.invoke('write_file', { path: 'README.md', content: `from ${name}` }, { app: 'files' });
  }
  expect(PROJECTS.map((name) => box.read(`${name}/README.md`))).toEqual(['from shop', 'from blog']);
});

test("after setup, Claude Code no longer starts a project's server itself", async () => {
  const box = twoProjects();
  box.write('shop/.mcp.json', { mcpServers: { memory: officialServer('memory') } });
  track(box, 'shop');
  const approved = { hasTrustDialogAccepted: true, enabledMcpjsonServers: ['memory'] };
  box.write('.claude.json', { projects: { [box.path('shop')]: approved } });
  const claude = realClient('claude', box.dir, {}, box.path('shop'));
  const connected = async () => (await claude.run('mcp', 'list')).stdout.match(/^\w+(?=: .* Connected$)/gm);
  expect(await connected()).toEqual(['memory']);
  expect((await runIn(box, 'shop', 'setup', '--yes')).code).toBe(0);
  expect(await connected()).toEqual(['gatehouse']);
});
