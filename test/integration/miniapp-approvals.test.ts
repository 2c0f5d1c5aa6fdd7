import { expect, test } from 'vitest';
import { CONTRACTS, KEY } from '../support/image-providers.js';
import { imageServer, solid } from '../support/image-server.js';
import { failure, lifeIn, servedProbe, whereabouts } from '../support/miniapp.js';
import { toolProbe } from '../support/miniapp-tools.js';

const GATED = 'mcp__up__gated';
const request = ({ context, input }) => context.tool.request(input);

test("a gated call waits 5 minutes in the inbox under the app's name, and each call is judged anew", async () => {
  const { box, server, run, value, call, calls, asked } = await toolProbe();
  const twins = [call(GATED, { n: 1 }), call(GATED, { n: 1 })];
  const [first, second] = await asked(2);
  expect(first).toMatchObject({
    appId: 'up',
    capabilityId: 'gated',
    client: 'Mini App probe',
    payload: { n: 1 },
  });
  const [task] = box.query('select * from tasks where id = ?', first.id);
  expect((task.expiresAt - task.createdAt) / 60_000).toBeCloseTo(5);
  await server.approve(first.id);
  await server.approve(second.id, { decision: 'deny', reason: 'Once is enough.' });
  const outcomes = await Promise.all(twins);
  expect(outcomes.find(({ value }) => value).value).toMatchObject({ invocationId: first.id, isError: false });
  const denied = outcomes.find(({ error }) => error);
  expect(denied).toMatchObject(failure('TOOL_NOT_PERMITTED'));
  expect(denied.error.message).toContain('Once is enough.');

  await value(async ({ context, state }) => {
    state.abort = new AbortController();
    state.both = [
      context.tool.call('mcp__up__gated', {}, state.abort),
      context.tool.request(['mcp__up__gated'], state.abort),
    ];
  });
  await asked(2);
  const cancelled = await run(({ state, plain }) => {
    state.abort.abort();
    return Promise.all(state.both.map((promise) => promise.catch((error) => ({ error: plain(error) }))));
  });
  expect(cancelled.value).toMatchObject([failure('REQUEST_CANCELLED'), failure('REQUEST_CANCELLED')]);
  expect([await server.waiting(), calls()]).toEqual([[], ['gated']]);

  const remembered = call(GATED);
  await server.approve((await asked())[0].id, { remember: 'always' });
  await remembered;
  expect((await call(GATED)).value.isError).toBe(false);
  expect((await (await server.connect('up')).invoke('gated', { by: 'an agent' })).status).toBe('success');
});

test('request asks only about tools that ask, and calls none', async () => {
  const { server, run, value, call, calls, asked } = await toolProbe();
  for (const names of [
    [],
    [GATED, GATED],
    GATED,
    [1],
    ['unheard_of'],
    Array.from({ length: 11 }, (_, at) => `n${at}`),
  ])
    expect(await run(request, names)).toMatchObject(failure('INVALID_ARGUMENTS'));
  const settled = { mcp__up__plain: 'allow', mcp__up__banned: 'deny' };
  expect(await value(request, Object.keys(settled))).toEqual(settled);

  const permissions = value(request, [...Object.keys(settled), GATED, 'connector__notion__gated']);
  for (const { id, client, payload } of await asked(2)) {
    expect([client, payload.capability]).toEqual(['Mini App probe', 'gated']);
    await server.approve(id, { decision: payload.app === 'up' ? 'approve' : 'deny' });
  }
  expect(await permissions).toEqual({ ...settled, [GATED]: 'allow', connector__notion__gated: 'ask' });
  expect(calls()).toEqual([]);
  expect((await call(GATED)).value.isError).toBe(false);
});

test.each([
  ['nobody can be asked', { env: { GATEHOUSE_APPROVER_TOKEN: undefined } }],
  ['nobody answers in time', { config: { approvals: { waitMinutes: 0.01 } } }],
])('approval is required when %s', async (_when, setting) => {
  const { box, run, call, calls, refs, callRef } = await toolProbe(setting);
  expect(await call(GATED)).toMatchObject(failure('TOOL_APPROVAL_REQUIRED'));
  expect(await run(request, [GATED, 'mcp__up__plain'])).toMatchObject({
    error: {
      ...failure('TOOL_APPROVAL_REQUIRED').error,
      permissions: { [GATED]: 'ask', mcp__up__plain: 'allow' },
    },
  });
  expect(await callRef((await refs()).gated)).toMatchObject(failure('CONNECTOR_NOT_PERMITTED'));
  expect([box.query("select id from tasks where status = 'needs-approval'"), calls()]).toEqual([[], []]);
});

test('a request is withdrawn when the app crashes or is stopped, or its gateway is killed', async () => {
  const owner = await toolProbe();
  const { box, calls } = owner;
  const watcher = await box.serve();
  async function ask({ value }) {
    await value(async ({ context, state, note }) => {
      const failed = ({ code, retryable }) => note(`${code} ${retryable}`);
      const waiting = context.tool.call('mcp__up__gated', {}).catch(failed);
      state.onDispose = () => waiting.then(() => context.tool.list()).catch(failed);
    });
    await expect.poll(watcher.waiting).toHaveLength(1);
    return value(whereabouts);
  }
  process.kill((await ask(owner)).pid, 'SIGKILL');
  await expect.poll(watcher.waiting).toEqual([]);
  await expect.poll(() => owner.server.output.stderr).toContain('probe has stopped');

  const { dataDir } = await ask(owner);
  owner.server.child.kill('SIGTERM');
  await owner.server.exited;
  expect(await watcher.waiting()).toEqual([]);
  expect(lifeIn(dataDir).at(-1)).toBe('SERVICE_RESTARTED true');

  const doomed = await servedProbe(box);
  await ask(doomed);
  const [{ id, digest }] = await watcher.waiting();
  doomed.server.child.kill('SIGKILL');
  await doomed.server.exited;
  box.query('update tasks set "leaseUntil" = 0'); // spares the wait for the lease
  expect((await watcher.api(`/approvals/${id}`, { decision: 'approve', digest })).status).toBe(409);
  expect([await watcher.waiting(), calls()]).toEqual([[], []]);
});

test("an image is generated in the app's own name, after one approval", async () => {
  const png = await solid().png().toBuffer();
  const { baseUrl, requests } = await imageServer(() => [200, CONTRACTS.openai.success(png)]);
  const { server, value, call, asked } = await toolProbe({
    config: { apps: ['images'], images: { provider: 'openai', model: 'painter', baseUrl, apiKey: KEY } },
  });
  const generate = async () =>
    (await value(({ context }) => context.tool.list())).tools.find(
      ({ name }) => name === 'mcp__images__generate',
    );
  expect((await generate()).permission).toBe('ask');
  const result = call('mcp__images__generate', { prompt: 'A fox' });
  const [waiting] = await asked();
  expect([waiting.appId, waiting.client, requests]).toEqual(['probe', 'Mini App probe', []]);
  await server.approve(waiting.id);
  expect((await result).value.content).toContainEqual(expect.objectContaining({ type: 'image' }));
  expect(requests).toMatchObject([{ json: { prompt: 'A fox' } }]);

  const permissions = value(request, ['mcp__images__generate']);
  await server.approve((await asked())[0].id);
  expect(await permissions).toEqual({ mcp__images__generate: 'allow' });
  expect((await (await server.connect('images')).invoke('generate', { prompt: 'A hen' })).status).toBe(
    'needs-approval',
  );
});

test('request asks nobody where a rule of the config would outrank the answer', async () => {
  const { box, value } = await toolProbe({ config: { rules: { 'up/gated': 'ask' } } });
  expect(await value(request, [GATED])).toEqual({ [GATED]: 'ask' });
  expect(box.query('select id from tasks')).toEqual([]);
});
