import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { STEPS, stepSandbox } from '../support/callers.js';
import { toolProbe } from '../support/miniapp-tools.js';
import { allow, deny, outcomeOf } from '../support/rules.js';
import { holdLock } from '../support/store-faults.js';
import { SLOW } from '../support/tags.js';
import { official } from '../support/upstreams.js';

const FILES = { files: official('filesystem', '~') };
const BY_NAME = [allow({ name: { equals: 'good' } }), deny({ name: { equals: 'bad' } })];
const CALLS = [
  [{ name: 'good' }, 'allow'],
  [{ name: 'good', more: 1 }, 'ask'],
  [{ name: 'bad' }, 'deny'],
];

test('a clause holds over stdio, over HTTP in both protocols, and at the command line', SLOW, async () => {
  const box = stepSandbox({ rules: { 'one/step': BY_NAME } });
  const server = await box.serve();
  const agents = await Promise.all([
    box.stdio('one'),
    ...['1.x', '2.x'].map((line) => server.connect('one', { line })),
  ]);
  for (const [payload, decision] of CALLS) {
    const replies = await Promise.all([
      ...agents.map((agent) => agent.invoke('step', payload)),
      box.callIn(box.dir, 'one', 'step', '--params', JSON.stringify(payload)),
    ]);
    expect(replies.map(outcomeOf)).toEqual(Array(4).fill(decision));
  }
  expect(box.steps().filter((line) => line.startsWith('start'))).toEqual(Array(4).fill('start good'));
});

test('a clause holds for a resource and a prompt', async () => {
  const box = stepSandbox({ rules: { 'one/*': deny({ '*': { equals: ['db://customers', 'report'] } }) } });
  const { client } = await box.stdio('one');
  await expect(client.readResource({ uri: 'db://customers' })).rejects.toThrow(/denies/);
  await expect(client.getPrompt({ name: 'report' })).rejects.toThrow(/denies/);
  await client.readResource({ uri: 'db://products' });
  expect(box.steps()).toEqual(['read db://products']);
});

test("a clause holds for a Mini App's call", async () => {
  const { call, calls, asked, server } = await toolProbe({ config: { rules: { 'up/gated': BY_NAME } } });
  expect((await call('mcp__up__gated', { name: 'good' })).value.isError).toBe(false);
  expect((await call('mcp__up__gated', { name: 'bad' })).error.code).toBe('TOOL_NOT_PERMITTED');
  const waiting = call('mcp__up__gated', { name: 'good', more: 1 });
  await server.approve((await asked())[0].id, { decision: 'deny' });
  await waiting;
  expect(calls()).toEqual(['gated']);
});

test('the filesystem server writes in a linked project, and no spelling takes it out or to .env', async () => {
  const rules = {
    'files/write_file': allow({ path: { inside: '${project}' }, content: 'any' }),
    'files/*': deny({ '*': { glob: '**/.env*' } }),
  };
  const box = stepSandbox({ mcpServers: FILES, rules });
  const shop = box.path('linked');
  symlinkSync(box.folder('my shöp'), shop);
  symlinkSync(box.folder('other'), `${shop}/out`);
  symlinkSync('.env', `${shop}/notes`);
  const agent = await box.stdio('files', { cwd: shop });
  for (const [path, decision] of [
    ['.gitignore', 'allow'],
    ['out/a', 'ask'],
    ['../other/a', 'ask'],
    ['notes', 'deny'],
    ['a\nb/../.env', 'deny'],
  ]) {
    const reply = await agent.invoke('write_file', { path: `${shop}/${path}`, content: '.env\n' });
    expect([path, outcomeOf(reply)]).toEqual([path, decision]);
  }
  expect(readFileSync(`${shop}/.gitignore`, 'utf8')).toBe('.env\n');
  expect([`${shop}/.env`, box.path('other/a')].filter(existsSync)).toEqual([]);
});

test('the config, the home and a client’s config ask also through a link, ~ or a relative path', async () => {
  const box = stepSandbox({ mcpServers: FILES, rules: { 'files/*': 'allow' } });
  const dotfile = box.write('dotfiles/cursor.json', '{}');
  symlinkSync(dotfile, `${box.folder('.cursor')}/mcp.json`);
  symlinkSync(box.env.GATEHOUSE_CONFIG, box.path('alias'));
  const agent = await box.stdio('files', { cwd: box.folder('shop') });
  for (const path of [
    dotfile,
    'alias',
    'mcp.config.json',
    '~/mcp.config.json',
    '~/gatehouse-home/a',
    'shop/.MCP.json',
  ])
    expect([path, outcomeOf(await agent.invoke('write_file', { path, content: '' }))]).toEqual([path, 'ask']);
  const move = { source: box.folder('made'), destination: box.path('shop/.cursor') };
  expect(outcomeOf(await agent.invoke('move_file', move))).toBe('ask');
  const mention = { path: box.path('shop/.gitignore'), content: '.mcp.json' };
  expect(outcomeOf(await agent.invoke('write_file', mention))).toBe('allow');
});

test('a server that runs in the home asks for what is there, and not for every text with a slash', async () => {
  const box = stepSandbox({
    mcpServers: { one: { ...STEPS, cwd: '~/gatehouse-home' } },
    rules: { '*': 'allow' },
  });
  box.write('gatehouse-home/kept.json', '{}');
  const agent = await box.stdio('one');
  for (const payload of [
    { url: 'https://a.example/b' },
    { command: 'git add . src/a.ts' },
    { path: 'src/a.ts' },
  ])
    expect(outcomeOf(await agent.invoke('step', payload))).toBe('allow');
  expect(outcomeOf(await agent.invoke('step', { command: 'cat kept.json' }))).toBe('ask');
});

test('while the store is locked, a call that an "after" waits for does not run, and others do', async () => {
  const box = stepSandbox({ rules: { '*': 'allow', 'two/step': { after: 'one/look', then: 'ask' } } });
  const agent = await box.stdio('one');
  await box.json('approvals');
  await agent.invoke('delete_all', { name: 'first' });
  const release = holdLock(box);
  expect(outcomeOf(await agent.invoke('step', { name: 'other' }))).toBe('allow');
  const reading = agent.invoke('look', { name: 'read' });
  await agent.invoke('step', { name: 'later' });
  expect(box.steps()).not.toContain('start read');
  release();
  await reading;
});

test('a restriction holds for a number that the server would round to its value', async () => {
  const box = stepSandbox({ rules: { '*': 'allow', 'one/step': deny({ n: { equals: 1 } }) } });
  const reply = await box.callIn(box.dir, 'one', 'step', '--params', '{"n":1.00000000000000000001}');
  expect(outcomeOf(reply)).toBe('deny');
});
