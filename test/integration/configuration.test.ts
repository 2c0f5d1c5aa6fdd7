import { expect, test } from 'vitest';
import { z } from 'zod';
import { capability, registrationOf } from '../support/contract.js';
import { ALICE, appOf, BOB, embeddedHost } from '../support/host.js';
import { contentsOf, fixture, sandbox } from '../support/sandbox.js';
import { query } from '../support/store.js';

const SECRET = 'hunter2-"correct"-horse';

function configured(change = {}, options = {}, values = {}) {
  const embedded = embeddedHost({ secretKey: 'test key', ...options });
  const configuration = {
    version: 1,
    schema: z.strictObject({ size: z.number(), unit: z.string().optional() }),
    defaults: { size: 1 },
    credentialSlots: [
      { id: 'a', label: 'A' },
      { id: 'b', label: 'B' },
    ],
    ...change,
  };
  embedded.host.add(
    appOf(
      { show: { description: 'Shows.', run: (_none, context) => ({ data: context.configuration }) } },
      { configuration },
    ),
    { values },
  );
  return embedded;
}

test('a save needs the current revision, valid values and declared slots, and is for one account', async () => {
  const { host, world } = configured();
  expect(await host.configuration('demo')).toEqual({
    appId: 'demo',
    version: 1,
    revision: 0,
    values: { size: 1 },
    fixed: [],
    credentials: { a: false, b: false },
  });
  const saves = await Promise.allSettled(
    [2, 2].map((size) => host.saveConfiguration('demo', 0, { size }, { a: 'first', b: 'second' })),
  );
  expect(saves.map(({ value, reason }) => value?.revision ?? reason.code).sort()).toEqual([
    1,
    'STALE_CONFIGURATION',
  ]);
  await expect(host.saveConfiguration('demo', 1, { size: 'x' }, { a: '' })).rejects.toMatchObject({
    code: 'INVALID_CONFIGURATION',
  });
  await expect(host.saveConfiguration('demo', 1, { size: 3 }, { c: 'x' })).rejects.toMatchObject({
    code: 'INVALID_CREDENTIAL',
  });
  expect((await host.call('demo', 'show')).data).toEqual({ size: 2 });

  expect((await host.saveConfiguration('demo', 1, { size: 3 }, { b: '' })).credentials).toEqual({
    a: true,
    b: false,
  });
  expect([await host.credential('demo', 'a'), await host.credential('demo', 'b')]).toEqual([
    'first',
    undefined,
  ]);
  world.scope = BOB;
  expect([(await host.configuration('demo')).revision, await host.credential('demo', 'a')]).toEqual([
    0,
    undefined,
  ]);
});

test('a sealed credential does not open in another slot', async () => {
  const { host, root } = configured();
  await host.saveConfiguration('demo', 0, { size: 1 }, { a: 'first' });
  query(root, "update credentials set key = 'b'");
  await expect(host.credential('demo', 'b')).rejects.toMatchObject({ code: 'CREDENTIAL_STORAGE' });
});

test("the file's values are fixed, and new defaults replace nothing that was saved", async () => {
  const { host: before, root } = configured();
  await before.saveConfiguration('demo', 0, { size: 5, unit: 'cm' });
  const { host } = configured({ defaults: { size: 9 } }, { root }, { unit: 'in' });
  expect(await host.configuration('demo')).toMatchObject({
    values: { size: 5, unit: 'in' },
    fixed: ['unit'],
  });
  await expect(host.saveConfiguration('demo', 1, { size: 5, unit: 'mm' })).rejects.toThrow(
    'fixed by the config file',
  );
  await host.saveConfiguration('demo', 1, { size: 6, unit: 'in' });
  expect((await before.configuration('demo')).values).toEqual({ size: 6, unit: 'cm' });
});

test.for([
  { what: 'damaged', values: '{"size":', version: 1, code: 'INVALID_CONFIGURATION' },
  { what: 'invalid', values: '{"size":"x"}', version: 1, code: 'INVALID_CONFIGURATION' },
  { what: 'newer', values: '{"size":2}', version: 2, code: 'CONFIGURATION_VERSION' },
])(
  'a $what configuration is never overwritten, until a person resets it',
  async ({ values, version, code }) => {
    const { host, root } = configured();
    await host.open();
    query(root, 'insert into configurations values (?, ?, ?, 4, ?)', ALICE, 'demo', version, values);
    await expect(host.configuration('demo')).rejects.toMatchObject({ code });
    await expect(host.saveConfiguration('demo', 4, { size: 1 })).rejects.toMatchObject({ code });
    expect((await host.call('demo', 'show')).error).toMatchObject({ code, disposition: 'not_dispatched' });
    expect(await host.resetConfiguration('demo')).toBe(values);
    expect(await host.configuration('demo')).toMatchObject({ revision: 5, values: { size: 1 } });
  },
);

test('an older configuration needs a migration, which changes the store only at the next save', async () => {
  const { host: old, root } = configured();
  await old.saveConfiguration('demo', 0, { size: 2 });
  await expect(configured({ version: 2 }, { root }).host.configuration('demo')).rejects.toMatchObject({
    code: 'CONFIGURATION_VERSION',
  });

  const schema = { type: 'object', properties: { mm: { type: 'number' } } };
  const configuration = {
    version: 2,
    schema,
    defaults: {},
    migrate: ({ size }, from) => ({ mm: size * 10 * from }),
  };
  const { host } = embeddedHost({
    root,
    registrations: [{ ...registrationOf([capability('noop')]), configuration }],
  });
  host.register('demo', { invoke() {}, listTasks() {}, getTask() {} });
  expect(await host.configuration('demo')).toMatchObject({ version: 2, revision: 1, values: { mm: 20 } });
  expect((await old.configuration('demo')).values).toEqual({ size: 2 });
  await host.saveConfiguration('demo', 1, { mm: 25 });
  await expect(old.configuration('demo')).rejects.toMatchObject({ code: 'CONFIGURATION_VERSION' });
});

test('`config` saves settings and secrets, and a secret appears in no file, log, reply or API answer', async () => {
  const box = sandbox({ apps: [fixture('vault-app.ts'), 'hello'] }, { GATEHOUSE_SECRET_KEY: 'test key' });
  expect((await box.json('config', 'careless', 'region=1', 'retries=3', 'folder=~/x')).values).toEqual({
    region: '1',
    retries: 3,
    folder: '~/x',
  });
  expect((await box.run('config', 'careless', 'retries=10')).stderr).toContain('retries');
  expect((await box.run('config', 'careless', 'password=x')).stderr).toContain('--secret password');
  expect((await box.run('config', 'hello')).stderr).toContain('declares no configuration');
  const piped = box.start('config', 'careless', '--secret', 'password');
  piped.child.stdin.end('from stdin\r\n');
  await piped.exited;
  expect((await box.json('call', 'careless', 'show')).data).toMatchObject({
    folder: box.path('x'),
    length: 10,
  });

  const terminal = box.terminal('config', 'careless', '--secret', 'password');
  await terminal.see('Password (hidden)');
  terminal.child.stdin.write(`${SECRET}\r`);
  expect((await terminal.exited).stdout).toContain('(saved)');
  const server = await box.serve();
  const agent = await server.connect('careless');
  const replies = [await agent.invoke('show'), await agent.invoke('stage')];
  expect(replies).toMatchObject([
    { data: { password: '[redacted]', length: SECRET.length } },
    { error: { code: 'INVALID_CREDENTIAL' } },
  ]);
  const answers = await Promise.all(
    ['/apps/careless', '/apps/careless/configuration', '/audit', `/tasks/${replies[0].runId}`].map((path) =>
      server.api(path),
    ),
  );
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(server.output.stderr).toContain('using [redacted]');
  expect(
    JSON.stringify([replies, answers, server.output, terminal.output]) + contentsOf(box.home),
  ).not.toContain('hunter2');

  expect(await box.json('config', 'careless', '--forget', 'password', '--unset', 'region')).toMatchObject({
    values: { region: 'eu' },
    credentials: { password: false },
  });
});
