import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { STEPS, stepSandbox } from '../support/callers.js';
import { LINES } from '../support/clients.js';
import { official } from '../support/upstreams.js';

const using = (project) => ({
  ...STEPS,
  cwd: project,
  args: [...STEPS.args, `--folder=${project}/src`],
  env: { FOLDER: project },
});
const ranIn = (folder) => ({ cwd: folder, args: [`--folder=${folder}/src`], folder });
const SERVERS = { needs: using('${project}'), defaults: using('${project:-~}') };
const look = (agent, app) => agent.invoke('look', {}, { app });
const urisOf = (...folders) => folders.map((folder) => pathToFileURL(folder).href);

test('a window writes into its own project, and its request, task and audit rows name it', async () => {
  const box = stepSandbox({ mcpServers: { files: { ...official('filesystem', '.'), cwd: '${project}' } } });
  const projects = [box.folder('shop'), box.folder('blog')];
  const [server, ...windows] = await Promise.all([
    box.serve(),
    ...projects.map((cwd) => box.stdio('files', { cwd })),
  ]);
  for (const [index, project] of projects.entries()) {
    const { runId, text } = await windows[index].invoke('write_file', {
      path: 'README.md',
      content: project,
    });
    expect(await server.request(runId), text).toMatchObject({ project });
    expect(await box.review(runId)).toMatch(new RegExp(`Project.*${['shop', 'blog'][index]}`));
    await server.approve(runId);
    expect((await windows[index].wait(runId)).status).toBe('success');

    const named = { project, callerKind: 'mcp' };
    expect((await server.api('/tasks')).body.tasks.find(({ id }) => id === runId)).toMatchObject(named);
    const rows = (await server.api('/audit')).body.rows.filter(({ taskId }) => taskId === runId);
    expect(rows.map(({ event }) => event)).toEqual(expect.arrayContaining(['approve', 'dispatch', 'end']));
    expect(rows).toMatchObject(rows.map(() => named));
  }
  expect([box.read('shop/README.md'), box.read('blog/README.md')]).toEqual(projects);
  expect(existsSync(box.path('README.md'))).toBe(false);
});

test('${project} is filled into cwd, args and env as plain text, and an allowed call is audited with it', async () => {
  const box = stepSandbox({ mcpServers: SERVERS });
  const cwd = box.folder('my ${HOME} $& 店');
  const agent = await box.stdio(undefined, { cwd });
  for (const app of ['needs', 'defaults']) expect((await look(agent, app)).data).toMatchObject(ranIn(cwd));
  await expect
    .poll(() => box.query("select project from audit where capabilityId = 'look'"))
    .toEqual([{ project: cwd }, { project: cwd }]);
});

test('the home folder, the root of the disk and HTTP give no project: the default holds, or the app says why not', async () => {
  const box = stepSandbox({ mcpServers: SERVERS });
  const server = await box.serve();
  const agents = await Promise.all([
    box.stdio(undefined, { cwd: box.dir }),
    box.stdio(undefined, { cwd: '/' }),
    server.connect(undefined, { roots: [box.folder('shop')] }),
  ]);
  for (const agent of agents) {
    expect((await look(agent, 'defaults')).data).toMatchObject(ranIn(box.dir));
    const { error, text } = await look(agent, 'needs');
    expect([error.code, text]).toEqual(['APP_UNAVAILABLE', expect.stringMatching(/project/)]);
    await agent.invoke('step', {}, { app: 'defaults' });
  }
  expect(await server.waiting()).toMatchObject(agents.map(() => ({ project: null })));
});

test.for(LINES)(
  "a %s client's first root is its project, and only a server with `roots` is offered them",
  async (line) => {
    const box = stepSandbox({ mcpServers: { ...SERVERS, offered: { ...STEPS, roots: true } } });
    const [cwd, ...roots] = ['started here', 'my shop', 'blog'].map(box.folder);
    const [server, withRoots, withEmptyList, without] = await Promise.all([
      box.serve(),
      ...[roots, [], undefined].map((offered) => box.stdio(undefined, { line, cwd, roots: offered })),
    ]);
    expect((await look(withRoots, 'needs')).data).toMatchObject({ ...ranIn(roots[0]), roots: null });
    expect((await look(withRoots, 'offered')).data.roots).toEqual(urisOf(...roots));
    const { runId } = await withRoots.invoke('step', {}, { app: 'needs' });
    expect((await server.request(runId)).project).toBe(roots[0]);

    for (const agent of [withEmptyList, without]) {
      expect((await look(agent, 'needs')).data).toMatchObject(ranIn(cwd));
      expect((await look(agent, 'offered')).data.roots).toEqual(urisOf(cwd));
    }
  },
);

test("the filesystem server keeps the folders in its args, or with `roots` works in the client's", async () => {
  const box = stepSandbox({
    mcpServers: { fixed: official('filesystem', '~/root'), free: { ...official('filesystem'), roots: true } },
    rules: { '*/list_*': 'allow' },
  });
  const agent = await box.stdio(undefined, { line: '1.x', roots: [box.folder('shop')] });
  const foldersOf = async (app) =>
    (await agent.invoke('list_allowed_directories', {}, { app })).data.content.split('\n').slice(1);
  expect(await foldersOf('free')).toEqual([box.path('shop')]);
  expect(await foldersOf('fixed')).toEqual([box.path('root')]);
});

test('an app with `projects` exists only for callers in or under those folders', async () => {
  const box = stepSandbox({ mcpServers: { one: { ...STEPS, projects: ['~/shop'] }, two: STEPS } });
  const open = (folder) => box.stdio(undefined, { cwd: box.folder(folder) });
  const [inside, under, ...outside] = await Promise.all([
    ...['shop', 'shop/src', 'shop-old', '.'].map(open),
    box.serve().then((server) => server.connect()),
  ]);
  const appsOf = async (agent) => (await agent.discover()).apps.map(({ id }) => id);
  for (const agent of [inside, under]) {
    expect(await appsOf(agent)).toEqual(['one', 'two']);
    expect((await look(agent, 'one')).status).toBe('success');
  }
  for (const agent of outside) {
    expect(await appsOf(agent)).toEqual(['two']);
    expect(JSON.stringify(await agent.discover({ query: 'look' }))).not.toContain('"one"');
    expect((await look(agent, 'one')).error?.code).toBe('UNKNOWN_APP');
  }
  expect((await box.callIn(box.path('shop'), 'one', 'look')).status).toBe('success');
  expect((await box.startIn(box.path('shop-old'), 'call', 'one', 'look').exited).code).not.toBe(0);
  expect(box.steps().filter((line) => line === 'start step')).toHaveLength(3);
});

test('"always allow" for a server in one project does not cover it in another', async () => {
  const box = stepSandbox({ mcpServers: SERVERS });
  const [server, asker, sameProject, otherProject] = await Promise.all([
    box.serve(),
    ...['shop', 'shop', 'blog'].map((name) => box.stdio('needs', { cwd: box.folder(name) })),
  ]);
  const { runId, status } = await asker.invoke('step');
  expect(status).toBe('needs-approval');
  await server.approve(runId, { remember: 'always' });
  await asker.wait(runId);
  expect((await sameProject.invoke('step')).status).toBe('success');
  expect((await otherProject.invoke('step')).status).toBe('needs-approval');
});
