import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure } from '../support/miniapp.js';
import { toolProbe, upstream } from '../support/miniapp-tools.js';
import { fixture } from '../support/sandbox.js';

const UNKNOWN = 'unknown_after_dispatch';
const list = ({ context }) => context.tool.list();

test('lists come before activation and calls only after, and neither has the app itself', async () => {
  const duringStart = async ({ context: { tool, hostConnector }, state, plain }) => {
    const caught = (promise) => promise.catch((error) => ({ error: plain(error) }));
    const listed = await tool.list();
    const connectors = await hostConnector.list();
    state.early = {
      listed,
      connectors,
      call: await caught(tool.call('mcp__up__plain', {})),
      request: await caught(tool.request(['mcp__up__gated'])),
      connector: await caught(hostConnector.call(connectors.tools[0].toolRef, {})),
    };
  };
  const entry = `globalThis.duringStart = ${duringStart};\n${readFileSync(fixture('miniapp-entry.mjs'), 'utf8')}`;
  const { value, call, calls } = await toolProbe({ app: { entry } });
  const { listed, connectors, ...refused } = await value(async ({ state }) => state.early);
  expect(refused).toMatchObject({
    call: failure('TOOL_UNAVAILABLE'),
    request: failure('TOOL_UNAVAILABLE'),
    connector: failure('CONNECTOR_UNAVAILABLE'),
  });
  expect([listed.partial, connectors.partial, calls()]).toEqual([false, false, []]);
  const described = {
    tool: 'give',
    description: 'Gives the result that it is told to.',
    permission: 'allow',
  };
  const inputSchema = { type: 'object', properties: { word: { type: 'string', maxLength: 3 } } };
  expect(listed.tools.filter(({ tool }) => tool === 'give')).toEqual([
    { ...described, inputSchema, name: 'mcp__up__give', kind: 'mcp', server: 'up' },
    { ...described, inputSchema, name: 'connector__notion__give', kind: 'connector', provider: 'notion' },
  ]);
  expect(
    listed.tools
      .filter(({ server }) => server)
      .map(({ name, permission }) => `${name} ${permission}`)
      .sort(),
  ).toEqual([
    'mcp__up__banned deny',
    'mcp__up__fleeting allow',
    'mcp__up__gated ask',
    'mcp__up__give allow',
    'mcp__up__plain allow',
  ]);
  expect(await call('mcp__probe__run')).toMatchObject(failure('INVALID_ARGUMENTS'));
});

test('a call gives what the tool gave, and a refusal says that nothing ran', async () => {
  const { call, run, value, calls } = await toolProbe();
  const content = [
    { type: 'image', data: 'AAAA', mimeType: 'image/png' },
    { type: 'text', text: 'One', annotations: { priority: 1 } },
    { type: 'text', text: 'Two' },
  ];
  const invocationId = expect.any(String);
  const results = [{ content, structuredContent: { n: 1 } }, { content: [] }, { content, isError: true }];
  for (const result of results)
    expect(await call('mcp__up__plain', { result })).toEqual({
      value: { invocationId, kind: 'mcp', isError: false, ...result },
    });
  expect(await call('connector__notion__plain', { result: results[0] })).toEqual({
    value: { invocationId, kind: 'connector', value: results[0] },
  });
  expect(await call('connector__notion__plain', { result: results[2] })).toMatchObject({
    error: {
      ...failure('CONNECTOR_PROVIDER_ERROR', 'provider_reported').error,
      invocationId,
      message: 'One\nTwo',
    },
  });
  const ran = calls().length;

  expect(await call('mcp__up__banned')).toMatchObject(failure('TOOL_NOT_PERMITTED'));
  expect(await call('mcp__up__unheard_of')).toMatchObject(failure('INVALID_ARGUMENTS'));
  const invalid = await call('mcp__up__give', { word: 'private' });
  expect(invalid).toMatchObject(failure('INVALID_ARGUMENTS'));
  expect(invalid.error.diagnostic).toEqual({
    issues: [{ path: '/word', constraint: 'maxLength', limit: 3 }],
  });
  expect(JSON.stringify(invalid)).not.toContain('private');
  const codes = await value(async ({ context }) => {
    const cycle = {};
    cycle.self = cycle;
    const deep = JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`);
    const inputs = [
      undefined,
      null,
      [],
      'text',
      cycle,
      deep,
      ...[undefined, () => {}, Number.NaN, 1n, 2 ** 60].map((a) => ({ a })),
    ];
    return Promise.all(
      inputs.map((input) => context.tool.call('mcp__up__plain', input).catch(({ code }) => code)),
    );
  });
  expect(codes).toEqual(Array(11).fill('INVALID_ARGUMENTS'));
  for (const work of [
    ({ context }) => context.tool.call('mcp__up__plain', {}, { signal: AbortSignal.abort() }),
    ({ context }) => context.tool.list({ signal: AbortSignal.abort() }),
  ])
    expect(await run(work)).toMatchObject(failure('REQUEST_CANCELLED'));
  expect(calls()).toHaveLength(ran);
});

test('requests are limited to 256 KiB and 16 at a time, and results to 8 MiB', async () => {
  const { box, run, value, call, calls, refs, callRef } = await toolProbe();
  const padded = ({ context, input }) => context.tool.call('mcp__up__plain', { pad: 'é'.repeat(input / 2) });
  expect((await run(padded, 256 * 1024 - 200)).value.isError).toBe(false);
  const large = await run(padded, 256 * 1024 - 20);
  expect(large).toMatchObject(failure('INVALID_ARGUMENTS'));
  expect([large.error.diagnostic, calls()]).toEqual([undefined, ['plain']]);

  const sized = async ({ context, input: bytes }) =>
    (await context.tool.call('mcp__up__plain', { bytes })).content[0].text.length;
  expect(await run(sized, (8 << 20) - 1000)).toEqual({ value: (8 << 20) - 1000 });
  // The first fits the server's own frame, and not the app's.
  for (const bytes of [(8 << 20) - 130, 9 << 20])
    expect(await run(sized, bytes)).toMatchObject(failure('TOOL_RESULT_TOO_LARGE', UNKNOWN));

  const { plain } = await refs();
  await value(async ({ context: { tool, hostConnector }, state, input }) => {
    const held = { until: 'released' };
    state.held = Array.from({ length: 16 }, (_, at) =>
      at % 2 ? tool.call('mcp__up__plain', held) : hostConnector.call(input, held),
    );
  }, plain);
  await expect.poll(calls).toHaveLength(4 + 16);
  expect(await call('mcp__up__plain')).toMatchObject(failure('TOOL_UNAVAILABLE', 'not_dispatched', true));
  expect(await run(list)).toMatchObject(failure('TOOL_UNAVAILABLE', 'not_dispatched', true));
  expect(await callRef(plain)).toMatchObject(failure('CONNECTOR_UNAVAILABLE', 'not_dispatched', true));
  box.write('released', '');
  const results = await value(({ state }) => Promise.all(state.held));
  expect([new Set(results.map(({ invocationId }) => invocationId)).size, calls().length]).toEqual([16, 20]);
  expect((await call('mcp__up__plain')).value.isError).toBe(false);
});

test('a call that is cancelled, times out or is lost says whether it may have run, and is never repeated', async () => {
  const { box, run, value, call, calls } = await toolProbe();
  const invocationId = expect.any(String);
  await value(async ({ context, state }) => {
    state.abort = new AbortController();
    state.call = context.tool.call('mcp__up__plain', { until: 'never' }, state.abort);
  });
  await expect.poll(calls).toHaveLength(1);
  const cancelled = await run(({ state }) => {
    state.abort.abort();
    return state.call;
  });
  expect(cancelled).toMatchObject(failure('REQUEST_CANCELLED', UNKNOWN));

  box.limit({ toolCallMs: 1000 });
  const late = await call('mcp__up__plain', { until: 'never' });
  expect(late).toMatchObject(failure('TOOL_TIMEOUT', UNKNOWN));
  box.limit({});
  const lost = await call('mcp__up__plain', { crash: true });
  expect(lost).toMatchObject(failure('TOOL_OUTCOME_UNKNOWN', UNKNOWN));
  expect([cancelled.error, late.error, lost.error]).toMatchObject(Array(3).fill({ invocationId }));

  box.write('up-is-broken', '');
  expect(await call('mcp__up__plain')).toMatchObject(
    failure('MCP_SERVER_UNAVAILABLE', 'not_dispatched', true),
  );
  rmSync(box.path('up-is-broken'));
  box.write('up-is-slow', '');
  box.limit({ toolCallMs: 200 });
  expect(await call('mcp__up__plain')).toMatchObject(failure('TOOL_TIMEOUT', 'not_dispatched', true));
  box.limit({});
  box.write('changed', '');
  rmSync(box.path('up-is-slow'));
  expect(await call('mcp__up__fleeting')).toMatchObject(failure('TOOL_REF_STALE'));
  expect(calls()).toHaveLength(3);
});

test('a broken or slow source makes the list partial, and holds up no cancellation', async () => {
  const { box, value, call } = await toolProbe({
    config: { mcpServers: { bad: upstream('bad'), slow: upstream('slow') } },
  });
  box.write('bad-is-broken', '');
  box.write('slow-is-slow', '');
  const waited = await value(async ({ context: { tool } }) => {
    const options = { signal: AbortSignal.timeout(100) };
    const began = performance.now();
    const requests = [
      tool.list(options),
      tool.call('mcp__up__plain', {}, options),
      tool.request(['mcp__up__gated'], options),
    ];
    const codes = await Promise.all(requests.map((request) => request.catch(({ code }) => code)));
    return { codes, ms: performance.now() - began };
  });
  expect(waited.codes).toEqual(Array(3).fill('REQUEST_CANCELLED'));
  expect(waited.ms).toBeLessThan(8000);
  box.limit({ toolListMs: 300 });
  await expect.poll(() => value(list)).toMatchObject({ partial: true, tools: { length: 10 } });
  expect((await call('mcp__up__plain')).value.isError).toBe(false);
});

test('with the grant switched off, a running call ends, and all else is denied without a question', async () => {
  const { box, server, run, value, call, calls, grant } = await toolProbe();
  const running = call('mcp__up__plain', { until: 'released' });
  await expect.poll(calls).toHaveLength(1);
  expect((await box.run('config', 'probe', 'tool:call=false')).code).toBe(0);
  box.write('released', '');
  expect((await running).value.isError).toBe(false);
  expect(await call('mcp__up__plain')).toMatchObject(failure('TOOL_NOT_PERMITTED'));
  expect((await value(list)).tools.map(({ permission }) => permission)).toEqual(Array(10).fill('deny'));
  const request = ({ context, input }) => context.tool.request(input);
  expect(await value(request, ['mcp__up__gated', 'mcp__up__plain'])).toEqual({
    mcp__up__gated: 'deny',
    mcp__up__plain: 'deny',
  });
  expect(await run(request, ['unheard_of'])).toMatchObject(failure('INVALID_ARGUMENTS'));
  expect([await server.waiting(), calls()]).toEqual([[], ['plain']]);
  await grant({ 'tool:call': true });
  expect((await call('mcp__up__plain')).value.isError).toBe(false);
});
