import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { browserTest, button, see, withConsole } from '../support/browser.js';
import { start } from '../support/processes.js';
import { contentsOf, sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';

/** Creates an app outside the repository, and makes its config the sandbox's. */
async function created(...options) {
  const box = sandbox();
  expect(await box.run('app', 'create', 'My App', ...options)).toMatchObject({ code: 0 });
  box.env.GATEHOUSE_CONFIG = box.path('My App/mcp.config.json');
  const env = { ...box.env, npm_config_update_notifier: 'false' };
  const npm = async (...args) => {
    const { code, stdout, stderr } = await start('npm', args, { cwd: box.path('My App'), env }).exited;
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  expect(await npm('test')).toMatch(/pass [1-9]/);
  expect(box.read('My App/.gitignore')).toContain('node_modules');
  return { box, npm };
}

test('a module passes its own test, and its gated capability waits', async () => {
  const { box } = await created();
  const agent = await box.stdio('my-app');
  expect((await agent.invoke('greet', { name: 'Ada' })).text).toBe('Hello, Ada!');
  expect((await agent.invoke('sign', { name: 'Ada' })).status).toBe('needs-approval');
});

test('a Mini App passes its own test, and answers an agent', async () => {
  const { box } = await created('--kind', 'miniapp');
  const agent = await box.stdio('my-app');
  expect(JSON.stringify(await agent.result('greet', { name: 'Ada' }))).toContain('Hello, Ada!');
});

browserTest("a Mini App's page greets", SLOW, async () => {
  const { box } = await created('--kind', 'miniapp');
  const { profile, page, visit } = await withConsole(box).signIn();
  await visit('/apps/my-app');
  const [tab] = await Promise.all([profile.waitForEvent('page'), button(page, 'Open').click()]);
  await tab.getByLabel('Name').fill('Ada');
  await button(tab, 'Greet').click();
  await see(tab, 'Hello, Ada!');
});

test(
  'a static app passes its own test, installs with no grant, and can be tried again after a change',
  SLOW,
  async () => {
    const { box, npm } = await created('--kind', 'static');
    expect(await npm('run', 'try')).toContain('Permissions: none');
    box.write('My App/payload/more.txt', 'more');
    expect(await npm('run', 'try')).toContain('Files: 3');
    const agent = await box.stdio('my-app');
    expect((await agent.invoke('echo', { text: 'Hi' })).text).toBe('Hi');
  },
);

test('any folder name gives an app that loads', async () => {
  const box = sandbox({ apps: [`./Zoë's "$&" <b>/app.mjs`] });
  await box.run('app', 'create', `Zoë's "$&" <b>`);
  expect((await box.json('call', 'zoe-s-b', 'greet', 'name=Ada')).text).toBe('Hello, Ada!');
});

test('a folder in use, a file, an unknown kind and a bundled id are refused, and nothing is written', async () => {
  const box = sandbox();
  box.write('used/app.mjs', 'mine');
  for (const [message, ...args] of [
    ['not an empty folder', 'used'],
    ['not an empty folder', 'used/app.mjs'],
    ['module, miniapp, static', 'notes', '--kind', '../apps'],
    ['bundled', 'notes', '--kind', 'static'],
  ]) {
    expect(await box.run('app', 'create', ...args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  }
  expect(contentsOf(box.path('used'))).toBe('mine');
  expect(existsSync(box.path('notes'))).toBe(false);
});

test('the npm package holds every file of the templates', async () => {
  const { files } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(files).toContain('templates');
  // npm drops these names from any package.
  const names = readdirSync('templates', { recursive: true });
  expect(names.filter((name) => /\.(?:gitignore|npmignore|npmrc)$|node_modules/.test(name))).toEqual([]);
});
