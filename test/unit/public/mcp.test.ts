import { Client } from '@modelcontextprotocol/client';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport as OlderPair } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer as OlderServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { registerAppCapabilities } from 'gatehouse-mcp/mcp';
import { expect, onTestFinished, test } from 'vitest';
import { agentOf, LINES } from '../../support/clients.js';
import { capability, registrationOf } from '../../support/contract.js';
import { decide, embeddedHost } from '../../support/host.js';

async function bridged(line, contract, invoke) {
  const [Server, Peer, Pair] =
    line === '1.x' ? [OlderServer, OlderClient, OlderPair] : [McpServer, Client, InMemoryTransport];
  const server = new Server({ name: 'embedder', version: '1.0.0' });
  registerAppCapabilities(server, contract, invoke);
  const client = new Peer({ name: 'agent', version: '1.0.0' });
  const [near, far] = Pair.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  return agentOf(client, line);
}

test.for(LINES)('an McpServer of the %s line keeps the gate', async (line) => {
  const registration = registrationOf([
    capability('send', { to: { type: 'string' } }, { requiresConfirmation: true }),
  ]);
  const { host } = embeddedHost({ registrations: [registration] });
  const commands = [];
  host.register('demo', {
    invoke: async (command) => ({
      appId: 'demo',
      status: 'success',
      text: `Sent ${commands.push(command)}.`,
    }),
    listTasks: async () => [],
    getTask: async () => undefined,
  });
  const agent = await bridged(line, registration.invocation, (command, options) =>
    host.invoke('demo', command, options),
  );

  const { tools } = await agent.client.listTools();
  expect(tools[1].inputSchema).toMatchObject({
    required: ['id'],
    properties: { parameters: { type: 'object' } },
  });
  expect((await agent.invoke('send', {})).error.code).toBe('INVALID_PARAMETERS');
  const { status, runId } = await agent.invoke('send', { to: 'a "b"' }, { requestId: 'once' });
  expect([status, commands]).toEqual(['needs-approval', []]);
  expect((await host.approvals.get(runId)).client).toBe('agent 1.0.0');
  await decide(host, runId);
  expect((await agent.wait(runId)).text).toBe('Sent 1.');
  expect((await agent.invoke('send', { to: 'a "b"' }, { requestId: 'once' })).text).toBe('Sent 1.');
  expect(commands).toEqual([String.raw`send to="a \"b\""`]);
});

test('a long list comes in pages of short lines, and a requestId is never dropped in silence', async () => {
  const many = Array.from({ length: 70 }, (_, n) =>
    capability(`c${n}`, {}, { description: 'Long. '.repeat(100) }),
  );
  const agent = await bridged('2.x', registrationOf(many).invocation, async (text) => ({
    appId: 'demo',
    status: 'success',
    text,
  }));
  const first = await agent.discover();
  const second = await agent.discover({ cursor: first.nextCursor });
  expect([...first.capabilities, ...second.capabilities].map(({ id }) => id)).toEqual(
    many.map(({ id }) => id),
  );
  expect(first.capabilities[0].description).toHaveLength(160);
  expect(second.nextCursor).toBeUndefined();
  expect((await agent.invoke('c1', {})).text).toBe('c1');
  expect((await agent.invoke('c1', {}, { requestId: 'once' })).text).toContain('cannot honour a requestId');
});
