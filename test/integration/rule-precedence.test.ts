import { expect, test } from 'vitest';
import { openConsole, STEPS, stepSandbox } from '../support/callers.js';
import { LINES } from '../support/clients.js';

const CUSTOMERS = { uri: 'db://customers' };
const CONTENTS = [{ ...CUSTOMERS, text: 'Ada' }];

test('an allow beats an ask only as an exception to it, however long the names are', async () => {
  const rules = {
    '*/delete*': 'ask',
    'files/*': 'allow',
    'filesystem/*': 'allow',
    'scratch/delete_all': 'allow',
    'p/*': 'ask',
    '*/look': 'allow',
    'p/st*': 'allow',
  };
  const apps = ['files', 'filesystem', 'scratch', 'p'];
  const box = stepSandbox({ mcpServers: Object.fromEntries(apps.map((app) => [app, STEPS])), rules });
  const agent = await box.stdio();
  const expected = {
    'files/delete_all': 'needs-approval',
    'filesystem/delete_all': 'needs-approval',
    'filesystem/step': 'success',
    'scratch/delete_all': 'success',
    'p/look': 'needs-approval',
    'p/step': 'success',
  };
  const statuses = {};
  for (const name of Object.keys(expected)) {
    const [app, id] = name.split('/');
    statuses[name] = (await agent.invoke(id, {}, { app })).status;
  }
  expect(statuses).toEqual(expected);
});

test('allowing a whole app for 15 minutes does not lift an ask for every delete', async () => {
  const box = stepSandbox({ mcpServers: { filesystem: STEPS }, rules: { '*/delete*': 'ask' } });
  const server = await box.serve();
  const agent = await server.connect('filesystem');
  const { runId } = await agent.invoke('step');
  await server.approve(runId, { remember: 'app-15m' });
  await agent.wait(runId);
  expect((await agent.invoke('look')).status).toBe('success');
  expect((await agent.invoke('delete_all')).status).toBe('needs-approval');
});

test.for(LINES)("an ask rule gates a %s client's read of a resource", async (line) => {
  const box = stepSandbox({ mcpServers: { db: STEPS }, rules: { 'db/resources/read': 'ask' } });
  const [server, { client }] = await Promise.all([box.serve(), box.stdio('db', { line })]);
  expect((await client.listResources()).resources).toMatchObject([CUSTOMERS]);
  await expect(client.readResource(CUSTOMERS)).rejects.toThrow(/approval/);
  const requests = await server.waiting();
  expect(requests).toMatchObject([{ appId: 'db', capabilityId: 'resources/read', payload: CUSTOMERS }]);
  expect(box.steps()).toEqual([]);
  await server.approve(requests[0].id);
  expect((await client.readResource(CUSTOMERS)).contents).toEqual(CONTENTS);
  expect(box.steps()).toEqual(['read db://customers']);

  await openConsole(server);
  async function readAnd(decision) {
    const [reading] = await Promise.allSettled([
      client.readResource(CUSTOMERS),
      expect
        .poll(server.waiting)
        .toHaveLength(1)
        .then(async () => server.approve((await server.waiting())[0].id, { decision })),
    ]);
    return reading.value?.contents ?? reading.reason.message;
  }
  expect(await readAnd('approve')).toEqual(CONTENTS);
  expect(await readAnd('deny')).toMatch(/denied/i);
  expect(box.steps()).toHaveLength(2);
});

test('an ask for a whole app gates its reads, and its lists only if it names them', async () => {
  const box = stepSandbox({ rules: { 'one/*': 'ask', 'two/resources/*': 'ask', 'two/prompts/*': 'ask' } });
  const server = await box.serve();
  const [{ client: whole }, { client: named }] = [await server.connect('one'), await server.connect('two')];
  expect((await whole.listResources()).resources).toHaveLength(1);
  expect((await whole.listPrompts()).prompts).toHaveLength(1);
  for (const read of [
    () => whole.readResource(CUSTOMERS),
    () => whole.getPrompt({ name: 'report' }),
    () => named.listResources(),
    () => named.listPrompts(),
  ])
    await expect(read()).rejects.toThrow(/approval/);
  expect((await server.waiting()).map(({ appId, capabilityId }) => `${appId}/${capabilityId}`)).toEqual([
    'one/resources/read',
    'one/prompts/get',
    'two/resources/list',
    'two/prompts/list',
  ]);
  expect(box.steps()).toEqual([]);
});
