import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { capability, registrationOf } from '../support/contract.js';
import { appOf, counting, embeddedHost } from '../support/host.js';
import { archiveOf, declarationOf, succeeds } from '../support/packages.js';
import { fixture, sandbox } from '../support/sandbox.js';

const PATTERN = '^(a+)+$';
const SLOW = `${'a'.repeat(60)}!`; // takes centuries to refuse
const SCHEMA = { type: 'object', properties: { text: { type: 'string', pattern: PATTERN } } };
const REFUSED = /took over 500 ms|slow to check/;

test.for([
  ['JSON Schema', SCHEMA],
  ['zod 4', z.object({ text: z.string().regex(new RegExp(PATTERN)) })],
  ['zod 3', z3.object({ text: z3.string().regex(new RegExp(PATTERN)) })],
])("a module's %s is stopped, in parameters and in configuration", async ([, schema]) => {
  const { host } = embeddedHost();
  const runs = [];
  const configuration = { version: 1, schema, defaults: { text: 'a' } };
  host.add(appOf({ go: counting(runs, { input: schema }) }));
  host.add(appOf({ go: counting(runs) }, { id: 'set', configuration }));
  expect((await host.call('demo', 'go', { text: SLOW })).text).toMatch(REFUSED);
  await expect(host.saveConfiguration('set', 0, { text: SLOW }, {})).rejects.toThrow(REFUSED);
  expect(runs).toEqual([]);
});

test("so is a hand-written app's", async () => {
  const configuration = { version: 1, schema: SCHEMA, defaults: {} };
  const registration = { ...registrationOf([capability('go', SCHEMA.properties)]), configuration };
  const { host } = embeddedHost({ registrations: [registration] });
  host.register('demo', { invoke() {}, listTasks() {}, getTask() {} });
  expect((await host.call('demo', 'go', { text: SLOW })).text).toMatch(REFUSED);
  await expect(host.saveConfiguration('demo', 0, { text: SLOW }, {})).rejects.toThrow(REFUSED);
});

test("a flood of slow values for a package's and a server's patterns is refused, and service goes on", async () => {
  const box = sandbox({
    apps: ['hello'],
    mcpServers: {
      up: { command: process.execPath, args: [fixture('pattern-server.mjs'), JSON.stringify(SCHEMA)] },
    },
    rules: { 'up/echo': 'allow' },
  });
  const declared = declarationOf({ configuration: { version: 1, schema: SCHEMA, defaults: { text: 'a' } } });
  declared.app.invocation.capabilities[0].inputSchema = SCHEMA;
  await succeeds(box.run('app', 'install', box.write('demo.spkg', archiveOf(declared)), '--unsigned'));
  const server = await box.serve();
  const agents = [await server.connect('demo'), await server.connect('up')];
  const saving = await server.api(
    '/apps/demo/configuration',
    { revision: 0, values: { text: SLOW } },
    undefined,
    'PUT',
  );
  expect(JSON.stringify(saving.body)).toMatch(REFUSED);

  // If each of these got its 500 ms, the test would run out of time.
  const flood = Array.from({ length: 150 }, (_, index) => agents[index % 2].invoke('echo', { text: SLOW }));
  for (const reply of await Promise.all(flood))
    expect(reply).toMatchObject({
      text: expect.stringMatching(REFUSED),
      error: { disposition: 'not_dispatched' },
    });
  for (const agent of agents)
    await expect.poll(() => agent.invoke('echo', { text: 'aaa' })).toMatchObject({ status: 'success' });
});
