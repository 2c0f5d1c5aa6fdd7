import { expect, test } from 'vitest';
import { inTurn, STEPS, stepSandbox } from '../support/callers.js';

const inProjects = (config) =>
  stepSandbox({ mcpServers: { one: { ...STEPS, cwd: '${project:-~}' } }, ...config });
const listed = async (agent) => (await agent.invoke('gatehouse.tasks')).data.tasks.map(({ id }) => id);

test.for([
  { where: 'the same project', folder: 'shop' },
  { where: 'another project', folder: 'blog' },
])("a closed window's request gets a fresh process, not that of a window in $where", async ({ folder }) => {
  const box = inProjects();
  const [closing, staying] = await Promise.all(
    ['shop', folder].map((name) => box.stdio('one', { cwd: box.folder(name) })),
  );
  const { pid } = (await staying.invoke('look')).data;
  const { runId } = await closing.invoke('step');
  expect(await box.review(runId)).not.toMatch(/fresh process/i);
  await closing.client.close();

  // The window that stays is the first to ask for it, so its gateway is the one that takes it over.
  await staying.invoke('gatehouse.task', { task: runId, wait: 1 });
  const server = await box.serve();
  const [request, review] = [await server.request(runId), await box.review(runId)];
  await server.approve(runId);
  const { data } = await staying.wait(runId);
  expect(data.pid).not.toBe(pid);
  expect(data.cwd).toBe(box.path('shop'));
  expect(request).toMatchObject({ freshProcess: true, project: box.path('shop') });
  expect(review).toMatch(/fresh process/i);
  expect((await staying.invoke('look')).data).toMatchObject({ pid, cwd: box.path(folder) });
});

test("an open window's request runs in that window's process, whoever else waits for it", async () => {
  const box = stepSandbox();
  const [asker, other, server] = await Promise.all([box.stdio('one'), box.stdio('one'), box.serve()]);
  const { pid } = (await asker.invoke('look')).data;
  const { runId } = await asker.invoke('step');
  const waiting = other.wait(runId);
  expect(await server.request(runId)).toMatchObject({ freshProcess: false, callerKind: 'mcp' });
  await server.approve(runId);
  expect((await waiting).data.pid).toBe(pid);
});

test('"15 minutes" holds for the window that asked, and "always" for every window', async () => {
  const box = stepSandbox();
  const [server, asker, ...others] = await Promise.all([
    box.serve(),
    ...['shop', 'shop', 'blog'].map((name) => box.stdio('one', { cwd: box.folder(name) })),
  ]);
  others.push(await server.connect('one'));
  const statuses = (id, name) =>
    Promise.all([asker, ...others].map(async (agent) => (await agent.invoke(id, { name })).status));
  const allow = async (agent, remember) => {
    const { runId } = await agent.invoke('delete_all', { name: remember });
    expect((await server.approve(runId, { remember })).status).toBe(200);
    await agent.wait(runId);
  };
  const onlyAsker = ['success', ...others.map(() => 'needs-approval')];
  const { runId } = await asker.invoke('step', { name: 'git status' });
  await server.approve(runId, { remember: 'capability-15m' });
  await asker.wait(runId);
  expect(await statuses('step', 'rm -r')).toEqual(onlyAsker);
  const permissionOf = async (agent) => (await agent.discover({ id: 'step' })).capabilities[0].permission;
  expect([await permissionOf(asker), await permissionOf(others[0])]).toEqual(['allow', 'ask']);

  await allow(asker, 'app-15m');
  expect(await statuses('delete_all', 'first')).toEqual(onlyAsker);
  await allow(others[0], 'always');
  expect(await statuses('delete_all', 'second')).toEqual(Array(4).fill('success'));
});

test('over HTTP, "15 minutes" holds for one session of a client', async () => {
  const server = await stepSandbox().serve();
  const [asker, other] = await Promise.all([1, 2].map(() => server.connect('one', { line: '1.x' })));
  const { runId } = await asker.invoke('step');
  await server.approve(runId, { remember: 'app-15m' });
  await asker.wait(runId);
  expect((await other.invoke('delete_all')).status).toBe('needs-approval');
  expect((await asker.invoke('delete_all')).status).toBe('success');
});

test('on the command line, the working directory is the caller and the project', async () => {
  const box = inProjects();
  const [shop, blog] = [box.folder('shop'), box.folder('blog')];
  const server = await box.serve();
  const { runId } = await box.callIn(shop, 'one', 'step');
  await box.callIn(blog, 'one', 'step');
  expect(await box.callIn(shop, 'one', 'step')).toMatchObject({ runId, repeated: true });
  expect(await server.waiting()).toMatchObject([
    { id: runId, callerKind: 'cli', project: shop },
    { callerKind: 'cli', project: blog },
  ]);

  await server.approve(runId, { remember: 'capability-15m' });
  expect((await (await server.connect('one')).wait(runId)).data.cwd).toBe(shop);
  expect((await box.callIn(shop, 'one', 'step', 'name=next')).data.cwd).toBe(shop);
  expect((await box.callIn(blog, 'one', 'step', 'name=next')).status).toBe('needs-approval');
  expect(box.steps()).toEqual(inTurn('step', 'next'));
});

test('a client lists the tasks of its name and project, reads any by id, and none that a deny covers', async () => {
  const box = stepSandbox();
  const open = (name, folder) => box.stdio('one', { name, cwd: box.folder(folder) });
  const [server, asker, restarted, otherName, otherProject] = await Promise.all([
    box.serve(),
    open('editor', 'shop'),
    open('editor', 'shop'),
    open('chat', 'shop'),
    open('editor', 'blog'),
  ]);
  const ids = [];
  for (const id of ['step', 'delete_all']) {
    ids.push((await asker.invoke(id, { name: 'secret' })).runId);
    await server.approve(ids.at(-1));
    await asker.wait(ids.at(-1));
  }
  const [secret, kept] = ids;
  expect(await Promise.all([asker, restarted, otherName, otherProject].map(listed))).toEqual([
    [kept, secret],
    [kept, secret],
    [],
    [],
  ]);
  expect((await otherProject.wait(secret)).text).toBe('Did secret.');

  box.write('mcp.config.json', { ...JSON.parse(box.read('mcp.config.json')), rules: { 'one/step': 'deny' } });
  const later = await open('editor', 'shop');
  const hidden = await later.wait(secret);
  expect(hidden.error?.code).toBe('DENIED');
  expect(JSON.stringify(hidden)).not.toContain('Did secret');
  expect(await listed(later)).toEqual([kept]);
  expect((await later.wait(kept)).status).toBe('success');
});

test('a name of 7 MiB is cut to 100 characters before anything is stored', async () => {
  const box = stepSandbox();
  const server = await box.serve();
  const name = 'n'.repeat(7 << 20);
  const agents = [await box.stdio('one', { name, line: '1.x' }), await server.connect('one', { name })];
  for (const [index, agent] of agents.entries()) {
    await agent.invoke('look');
    await agent.invoke('step', { name: `step ${index}` });
  }
  const lengthsIn = (table) => box.query(`select distinct length(client) as length from ${table}`);
  await expect.poll(() => box.query("select id from audit where capabilityId = 'look'")).toHaveLength(2);
  expect([lengthsIn('tasks'), lengthsIn('audit')]).toEqual([[{ length: 100 }], [{ length: 100 }]]);
  expect(JSON.stringify([box.query('select * from tasks'), box.query('select * from audit')])).not.toContain(
    'n'.repeat(101),
  );
});
