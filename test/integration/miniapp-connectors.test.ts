import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failure, whereabouts } from '../support/miniapp.js';
import { toolProbe, upstream } from '../support/miniapp-tools.js';

const UNKNOWN = 'unknown_after_dispatch';
const list = ({ context }) => context.hostConnector.list();

test('only declared and granted providers are listed, under references that go stale', async () => {
  const { box, server, value, call, calls, refs, callRef, grant } = await toolProbe({
    config: { mcpServers: { chat: upstream('chat', { connector: 'slack' }) } },
  });
  const { tools, partial } = await value(list);
  expect([partial, tools.map(({ provider, name }) => `${provider} ${name}`).sort()]).toEqual([
    false,
    ['notion fleeting', 'notion gated', 'notion give', 'notion plain'],
  ]);
  const named = (wanted) => tools.find(({ name }) => name === wanted);
  expect(named('give')).toEqual({
    toolRef: expect.not.stringMatching(/give|notion|wiki/),
    provider: 'notion',
    name: 'give',
    description: 'Gives the result that it is told to.',
    inputSchema: { type: 'object', properties: { word: { type: 'string', maxLength: 3 } } },
    outputSchema: { type: 'object', title: 'Given' },
  });
  expect(named('plain')).not.toHaveProperty('outputSchema');
  const result = { content: [{ type: 'text', text: 'Found.' }], structuredContent: { pages: [1] } };
  expect(await callRef(named('give').toolRef, { result })).toEqual({
    value: { invocationId: expect.any(String), value: result },
  });

  await call('connector__notion__plain');
  let { plain } = await refs();
  expect(await callRef(named('give').toolRef)).toMatchObject(failure('TOOL_REF_STALE'));
  expect(await callRef('made-up')).toMatchObject(failure('TOOL_REF_STALE'));
  expect(await callRef(7)).toMatchObject(failure('INVALID_ARGUMENTS'));
  expect((await call('connector__notion__plain')).value.kind).toBe('connector');

  await grant({ 'connector:notion': false });
  expect(await callRef(plain)).toMatchObject(failure('CONNECTOR_NOT_PERMITTED'));
  expect(await value(list)).toEqual({ tools: [], partial: false });
  await grant({ 'connector:notion': true });

  ({ plain } = await refs());
  await value(({ context }) => context.tool.list());
  expect(await callRef(plain)).toMatchObject(failure('TOOL_REF_STALE'));

  ({ plain } = await refs());
  process.kill((await value(whereabouts)).pid, 'SIGKILL');
  await expect.poll(() => server.output.stderr).toContain('probe has stopped');
  expect(await callRef(plain)).toMatchObject(failure('TOOL_REF_STALE'));

  const { give, fleeting } = await refs();
  box.write('changed', '');
  await call('connector__notion__plain', { crash: true });
  expect(await callRef(give)).toMatchObject(failure('TOOL_REF_STALE'));
  expect(await callRef(fleeting)).toMatchObject(failure('TOOL_REF_STALE'));
  expect(calls()).toEqual(['give', 'plain', 'plain', 'plain']);
});

test('a list that was cancelled replaces no references', async () => {
  const { box, value, refs, callRef } = await toolProbe({
    config: { mcpServers: { slow: upstream('slow') } },
  });
  box.write('slow-is-slow', '');
  await value(({ context }) => context.tool.list({ signal: AbortSignal.timeout(200) }).catch(() => null));
  const { plain } = await refs();
  rmSync(box.path('slow-is-slow'));
  await value(({ context }) => context.tool.call('mcp__slow__plain', {}));
  expect(await callRef(plain)).toHaveProperty('value');
});

test("a connector's failures have its own codes, and its 30 s start after the approval", async () => {
  const { box, server, calls, refs, callRef, asked } = await toolProbe();
  const { give, plain, gated } = await refs();
  const invocationId = expect.any(String);
  expect(await callRef(give, { word: 'long' })).toMatchObject({
    error: { code: 'INVALID_ARGUMENTS', diagnostic: { issues: [{ path: '/word' }] } },
  });
  expect(await callRef(plain, { result: { content: [], isError: true } })).toMatchObject({
    error: { ...failure('CONNECTOR_PROVIDER_ERROR', 'provider_reported').error, invocationId },
  });
  const denied = callRef(gated);
  await server.approve((await asked())[0].id, { decision: 'deny' });
  expect(await denied).toMatchObject(failure('CONNECTOR_NOT_PERMITTED'));

  box.limit({ connectorCallMs: 1500 });
  const late = callRef(gated, { until: 'never' });
  const [{ id }] = await asked();
  await sleep(1600);
  expect((await server.approve(id)).status).toBe(200);
  expect(await late).toMatchObject({
    error: { ...failure('CONNECTOR_OUTCOME_UNKNOWN', UNKNOWN).error, invocationId: id },
  });
  box.limit({});

  expect(await callRef(plain, { crash: true })).toMatchObject(failure('CONNECTOR_OUTCOME_UNKNOWN', UNKNOWN));
  box.write('wiki-is-broken', '');
  expect(await callRef(plain)).toMatchObject(failure('CONNECTOR_UNAVAILABLE', 'not_dispatched', true));
  box.write('wiki-is-slow', '');
  box.limit({ connectorCallMs: 200 });
  expect(await callRef(plain)).toMatchObject(failure('CONNECTOR_TIMEOUT', 'not_dispatched', true));
  expect(calls()).toEqual(['plain', 'gated', 'plain']);
});
