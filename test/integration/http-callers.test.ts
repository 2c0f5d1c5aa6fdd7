import { expect, test } from 'vitest';
import { agentTokenOf } from '../support/agent-tokens.js';
import { balancerOf, stepSandbox } from '../support/callers.js';
import { connectHttp, replyOf } from '../support/clients.js';
import { post, toolCall } from '../support/raw.js';
import { AGENT_TOKEN } from '../support/sandbox.js';

const TYPE = { id: 'step', parameters: { name: 'type' } };
const send = async ({ url }, headers, call = TYPE) =>
  replyOf((await post(`${url}/apps/one/mcp`, toolCall(call), headers)).body.result);

async function labelFrom({ url }) {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  const { headers } = await post(`${url}/apps/one/mcp`, {
    jsonrpc: '2.0',
    id: 0,
    method: 'initialize',
    params,
  });
  return { 'mcp-session-id': headers['mcp-session-id'] };
}

test('a session label names one caller of a token, at any replica, also after its own has gone', async () => {
  const box = stepSandbox();
  const [first, second] = await Promise.all([box.serve(), box.serve()]);
  const [label, otherLabel] = [await labelFrom(first), await labelFrom(first)];
  expect(label).toEqual({ 'mcp-session-id': expect.stringMatching(/^[!-~]{16,}$/) });
  first.child.kill();
  await first.exited;

  const { runId } = await send(second, label);
  const others = [await send(second, otherLabel), await send(second, {})];
  expect(others).toMatchObject([{ status: 'needs-approval' }, { status: 'needs-approval' }]);
  expect(await send(second, label)).toMatchObject({ runId, repeated: true });
  expect(new Set((await second.waiting()).map(({ callerId }) => callerId)).size).toBe(3);
});

test('without a label a caller is its token and its name, and two tokens are never one caller', async () => {
  const box = stepSandbox();
  const [laptop, desktop] = [
    await agentTokenOf(box, 'laptop', 'ada'),
    await agentTokenOf(box, 'desktop', 'ada'),
  ];
  const server = await box.serve();
  const ask = async (token, name) => (await server.connect('one', { token, name })).invoke('step');
  const { runId } = await ask(laptop, 'editor');
  const others = [await ask(laptop, 'chat'), await ask(desktop, 'editor')];
  expect(new Set([runId, ...others.map((reply) => reply.runId)]).size).toBe(3);
  expect(await ask(laptop, 'editor')).toMatchObject({ runId, repeated: true });

  const label = await labelFrom(server);
  const labelled = async (token) =>
    (await send(server, { ...label, authorization: `Bearer ${token}` })).runId;
  expect(await labelled(laptop)).not.toBe(await labelled(desktop));
});

test.for([1, 2])(
  "notifications/cancelled stops its own call and no other client's, with %i replicas",
  async (count) => {
    const box = stepSandbox();
    const replicas = await Promise.all(Array.from({ length: count }, () => box.serve()));
    // Each has a balancer of its own, so both calls have the same JSON-RPC id and reach the same replica.
    const connect = async () =>
      connectHttp(`${await balancerOf(replicas)}/apps/one/mcp`, { line: '1.x', token: AGENT_TOKEN });
    const [impatient, patient] = [await connect(), await connect()];
    const impatience = new AbortController();
    const cancelled = impatient.invoke('look', { name: 'cancelled', held: true }, {}, impatience);
    await box.started('cancelled');
    const kept = patient.invoke('look', { name: 'kept', held: true });
    await box.started('kept');

    impatience.abort();
    await expect(cancelled).rejects.toThrow();
    await expect.poll(box.steps).toContain('abort cancelled');
    box.release('kept');
    expect((await kept).status).toBe('success');
    expect(box.steps()).toEqual(['start cancelled', 'start kept', 'abort cancelled', 'end kept']);
  },
);

test('a client that calls itself a Mini App or the command line is still an MCP client', async () => {
  const server = await stepSandbox().serve();
  const names = ['Mini App notes', 'gatehouse call', 'console'];
  for (const name of names) await send(server, { 'user-agent': name }, { id: 'step', parameters: { name } });
  const requests = await server.waiting();
  expect(requests).toMatchObject(names.map(() => ({ callerKind: 'mcp', project: null })));
  expect(requests[0].client).toBe('MCP client Mini App notes');
  expect((await server.api('/tasks')).body.tasks).toMatchObject(names.map(() => ({ callerKind: 'mcp' })));
});
