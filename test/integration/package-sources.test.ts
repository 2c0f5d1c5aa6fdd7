import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { fails, marketIn, PAINT, succeeds, writePackage } from '../support/packages.js';
import { fixture, sandbox } from '../support/sandbox.js';

const configuration = {
  version: 1,
  schema: { type: 'object', properties: { tone: { type: 'string' } } },
  defaults: { tone: 'calm' },
};
const NEEDS_CHOICE = /nothing was changed\. Add --data keep/;

const fromFile = (box, action, options, ...flags) =>
  box.run('app', action, writePackage(box, options), '--unsigned', '--grant', PAINT, ...flags);

/** Asks as the app's page does. */
const pageOf =
  (server, app = 'demo') =>
  async (method, params = {}) => {
    const { edition } = (await server.api(`/apps/${app}/frame`, {})).body;
    return (await server.api(`/apps/${app}/frame/requests`, { edition, method, params })).body.value;
  };

/** A package that was used, always allowed to paint, and uninstalled. */
async function leftBehind() {
  const png = await solid().png().toBuffer();
  const { box, provider } = await studio('openai', () => [200, CONTRACTS.openai.success(png)]);
  const first = { paints: true, configuration };
  await succeeds(fromFile(box, 'install', first));
  const server = await box.serve();
  const page = pageOf(server);
  await page('storage.put', { key: 'draft', value: 'private', revision: 0 });
  await page('configuration.save', { revision: 0, values: { tone: 'loud' } });
  const { id } = await page('invoke', { capability: 'paint', parameters: { prompt: 'A cat' } });
  await server.approve(id, { remember: 'always' });
  await expect.poll(async () => (await page('images.getTask', { id })).status).toBe('completed');
  expect(box.query('select id from rules')).toHaveLength(1);
  await succeeds(box.run('app', 'uninstall', 'demo'));
  const seen = async () => ({
    draft: (await page('storage.get', { key: 'draft' }))?.value,
    tone: (await page('configuration.get')).values.tone,
    tasks: (await page('images.listTasks')).length,
    hasImage: (await page('images.getArtifact', { id })) !== undefined,
  });
  return { box, server, provider, page, seen, first, other: { ...first, version: '1.5.0' } };
}
const ALL = { draft: 'private', tone: 'loud', tasks: 1, hasImage: true };

test('the same package gets its data back, and its remembered decisions have ended', async () => {
  const { box, provider, page, seen, first } = await leftBehind();
  expect(box.query("select rule from audit where event = 'forget'")).toEqual([{ rule: 'demo/paint' }]);
  await succeeds(fromFile(box, 'install', first, '--data', 'delete'));
  expect(await seen()).toEqual(ALL);
  const again = await page('invoke', { capability: 'paint', parameters: { prompt: 'A dog' } });
  expect(again.status).toBe('needs-approval');
  expect(provider.requests).toHaveLength(1);
});

test('another file with that id gets the data only with consent', async () => {
  const { box, seen, other } = await leftBehind();
  await fails(fromFile(box, 'install', other), NEEDS_CHOICE);
  await fails(fromFile(box, 'install', other, '--data', 'yes'), /keep or delete/);
  for (const [answer, code] of [
    ['y', 1],
    ['keep', 0],
  ]) {
    expect(box.query('select scope from installs')).toEqual([]);
    const terminal = box.terminal('app', 'install', writePackage(box, other), '--unsigned', '--grant', PAINT);
    await terminal.see('1 record, a saved configuration, 1 image, 1 task result.');
    await terminal.see('nothing to stop');
    terminal.type(answer);
    expect((await terminal.exited).code).toBe(code);
  }
  expect(await seen()).toEqual(ALL);
  expect(box.query("select outcome from audit where outcome = 'keep-data'")).toHaveLength(1);
});

test("deleting the data leaves the package nothing, and touches no other app's", async () => {
  const { box, server, seen, other } = await leftBehind();
  await succeeds(fromFile(box, 'install', { id: 'demo2' }));
  await pageOf(server, 'demo2')('storage.put', { key: 'draft', value: 'mine', revision: 0 });
  const folder = join(box.home, box.query('select scope from images')[0].scope, 'demo');
  expect(readdirSync(join(folder, 'images'))).toHaveLength(1);
  await succeeds(fromFile(box, 'install', other, '--data', 'delete'));
  expect(await seen()).toEqual({ draft: undefined, tone: 'calm', tasks: 0, hasImage: false });
  expect(existsSync(folder)).toBe(false);
  expect(box.query('select * from "taskBodies"')).toEqual([]);
  expect(box.query('select value from records')).toEqual([{ value: '"mine"' }]);
});

test('what an app of the config added meanwhile needs consent, even for the same package', async () => {
  const box = sandbox({ apps: [] }, { GATEHOUSE_SECRET_KEY: 'a-key-for-tests' });
  const config = JSON.parse(box.read('mcp.config.json'));
  const careless = { id: 'careless' };
  await succeeds(fromFile(box, 'install', careless));
  await pageOf(await box.serve(), 'careless')('storage.put', { key: 'draft', value: 1, revision: 0 });
  await succeeds(box.run('app', 'uninstall', 'careless'));

  box.write('mcp.config.json', { ...config, apps: [fixture('vault-app.ts')] });
  const saving = box.start('config', 'careless', '--secret', 'password');
  saving.child.stdin.end('a-long-password');
  await succeeds(saving.exited);
  box.write(`gatehouse-home/${box.query('select scope from records')[0].scope}/careless/data/diary.txt`, '');
  box.write('mcp.config.json', config);

  const { code, stdout } = await fromFile(box, 'install', careless);
  expect(stdout).toMatch(/1 credential, a data folder\.\n.*whose source was not recorded/);
  expect(code).toBe(1);
  await succeeds(fromFile(box, 'install', careless, '--data', 'delete'));
  expect(box.query('select key from credentials')).toEqual([]);
});

test('a market is known by its root keys, and an update or a rollback across sources asks', async () => {
  const box = sandbox();
  const { store } = JSON.parse(box.read('mcp.config.json'));
  const market = await marketIn(box);
  const { url } = JSON.parse(box.read('mcp.config.json')).market;
  const trust = (root, address = url) => {
    box.write('root.json', root);
    box.write('mcp.config.json', { store, market: { url: address, trustedRoot: './root.json' } });
  };
  trust(box.read('root.json'));
  await market.publish();
  await succeeds(box.run('app', 'install', 'demo'));
  const page = pageOf(await box.serve());
  await page('storage.put', { key: 'draft', value: 'private', revision: 0 });

  await market.publish({ version: '1.1.0' });
  trust(box.read('root.json').replaceAll('\n', '\r\n').concat('\n'), `${url}/`);
  await succeeds(box.run('app', 'update', 'demo'));
  await fails(fromFile(box, 'update', { version: '1.2.0' }), NEEDS_CHOICE);

  await succeeds(box.run('market', 'init', 'other', '--keys', 'other-keys'));
  const file = writePackage(box, { version: '1.3.0' });
  await succeeds(box.run('market', 'publish', 'other', file, '--keys', 'other-keys'));
  market.folder = 'other';
  trust(box.read('other/metadata/root.json'));
  await fails(box.run('app', 'update', 'demo'), NEEDS_CHOICE);
  await succeeds(box.run('app', 'update', 'demo', '--data', 'keep'));
  await fails(box.run('app', 'rollback', 'demo'), NEEDS_CHOICE);

  await succeeds(box.run('app', 'uninstall', 'demo'));
  await succeeds(box.run('app', 'install', 'demo'));
  expect((await page('storage.get', { key: 'draft' })).value).toBe('private');
});
