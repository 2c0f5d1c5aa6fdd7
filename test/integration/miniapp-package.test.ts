import { rmSync, symlinkSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inside, miniAppSandbox, writeMiniApp } from '../support/miniapp.js';
import { sandbox } from '../support/sandbox.js';

const runtimeAt = (entry) => ({ runtime: { kind: 'process', entry } });

test('a faulty package is unavailable, with the file and the cause, and harms no other app', async () => {
  const endpoint = { server: 'one', path: '/mcp' };
  const faults = {
    'no-plugin': [
      {},
      /plugin\.json: .*missing/,
      (box) => rmSync(box.path('no-plugin/.minimax-plugin/plugin.json')),
    ],
    'not-json': [{}, /miniapp\.json: .*not JSON/, (box) => box.write('not-json/miniapp/miniapp.json', '{')],
    'no-mcode': [{}, /package\.json.*mcode/, (box) => box.write('no-mcode/package.json', {})],
    named: [{ plugin: { name: 'My App' } }, /plugin\.json.*name.*lower-case/],
    version: [{ plugin: { version: 'one' } }, /version.*semantic/],
    newer: [{ schemaVersion: 2 }, /miniapp\.json.*schemaVersion/],
    outside: [runtimeAt('../entry.mjs'), /entry.*inside the package/],
    typescript: [runtimeAt('./miniapp/node/entry.ts'), /entry.*\.mjs/],
    'no-entry': [runtimeAt('./gone.mjs'), /gone\.mjs.*does not exist/],
    'no-artifact': [{ artifacts: { client: ['./dist'], node: [] } }, /dist.*does not exist/],
    origin: [{ surface: { path: 'https://example.com/' } }, /surface.*no origin/],
    reserved: [{ surface: { path: '/__mavis/page' } }, /surface.*__mavis/],
    twice: [{ mcpEndpoints: [endpoint, endpoint] }, /one server twice/],
    grant: [{ toolAccess: ['all'] }, /toolAccess/],
    linked: [{}, /link.*Put the file itself/, (box) => symlinkSync(box.dir, box.path('linked/link'))],
    large: [{}, /16 MiB.*film/, (box) => truncateSync(box.write('large/film', ''), (16 << 20) + 1)],
    many: [{}, /1,024 files/, (box) => Array.from({ length: 1021 }, (_, at) => box.write(`many/${at}`, ''))],
  };
  const box = miniAppSandbox({}, { apps: Object.keys(faults).map((name) => `./${name}`) });
  for (const [name, [app, , spoil]] of Object.entries(faults)) {
    writeMiniApp(box, { name, ...app });
    spoil?.(box);
  }
  const server = await box.serve();
  for (const [name, [, cause]] of Object.entries(faults)) {
    const { body } = await server.api(`/apps/${name}`);
    expect.soft(body, name).toMatchObject({ state: 'unavailable', detail: expect.stringMatching(cause) });
  }
  expect(await inside(await server.connect('probe'), async () => 1)).toEqual({ value: 1 });
});

test('the tools of several endpoints are its capabilities, each gated and sent to its own endpoint', async () => {
  const mcpEndpoints = ['left', 'right'].map((side) => ({ server: side, path: `mcp/${side}` }));
  const box = sandbox({ apps: ['./probe'], rules: { 'probe/right*': 'allow' } });
  writeMiniApp(box, { mcpEndpoints, unknownKey: true });
  box.write('probe/miniapp/miniapp.json', `\ufeff${box.read('probe/miniapp/miniapp.json')}`);
  const agent = await box.stdio('probe');
  const ids = (await agent.discover()).capabilities
    .map(({ id }) => id)
    .filter((id) => !id.startsWith('gatehouse.'));
  expect(ids.sort()).toEqual(['left', 'left.run', 'right', 'right.run']);
  const source = 'async ({ state }) => state.calledAt';
  expect((await agent.invoke('right.run', { source })).data).toEqual({ value: '/mcp/right' });
  expect((await agent.invoke('left.run', { source })).status).toBe('needs-approval');
});

test('an app that has only a page is listed', async () => {
  const { stdout } = await miniAppSandbox({ mcpEndpoints: [] }).run('apps');
  expect(stdout).toMatch(/probe +Only a page/);
});
