import { pathToFileURL } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OlderStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OlderHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

export const LINES = ['1.x', '2.x'];
export const EVERY_CONNECTION = LINES.flatMap((line) =>
  ['stdio', 'http'].map((transport) => ({ line, transport })),
);

/** A reply, from wherever the result carries it. */
export const replyOf = (result) => result.structuredContent ?? JSON.parse(result.content[0].text);

/** What an agent does with a connected client. */
export function agentOf(client, line = '2.x') {
  const tool = (name, input, options) =>
    line === '1.x'
      ? client.callTool({ name, arguments: input }, undefined, options)
      : client.callTool({ name, arguments: input }, options);
  const result = (id, parameters, extra = {}, options = undefined) =>
    tool('invoke_capability', { id, parameters, ...extra }, options);
  const invoke = async (...call) => replyOf(await result(...call));
  return {
    client,
    tool,
    result,
    invoke,
    discover: async (input = {}) => replyOf(await tool('get_capabilities', input)),
    wait: (task, extra = {}) => invoke('gatehouse.task', { task, wait: 45 }, extra),
  };
}

/**
 * The 1.x client speaks the older protocol, and the 2.x one 2026-07-28. `setUp` sees the client before it connects.
 * `roots` are folders that the client offers.
 */
async function connect(line, transport, { name = `test-client-${line}`, roots, setUp, ...options } = {}) {
  const info = { name, version: '1.0.0' };
  const capabilities = { ...(roots && { roots: { listChanged: true } }), ...options.capabilities };
  const client =
    line === '1.x'
      ? new OlderClient(info, { capabilities })
      : new Client(info, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } });
  if (roots) {
    client.setRequestHandler(line === '1.x' ? ListRootsRequestSchema : 'roots/list', () => ({
      roots: roots.map((folder) => ({ uri: pathToFileURL(folder).href })),
    }));
  }
  setUp?.(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return agentOf(client, line);
}

/** The SDK's own class starts a second gateway only to ask for its version. A subclass asks the one that it keeps. */
class OneProcessStdio extends StdioClientTransport {}

export async function connectStdio(launch, { line = '2.x', probeApart = false, ...options } = {}) {
  const NewerStdio = probeApart ? StdioClientTransport : OneProcessStdio;
  const transport = new (line === '1.x' ? OlderStdio : NewerStdio)({ ...launch, stderr: 'pipe' });
  let stderr = '';
  transport.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  return { ...(await connect(line, transport, options)), pid: transport.pid, stderr: () => stderr };
}

export function connectHttp(url, { line = '2.x', token, ...options } = {}) {
  const requestInit = { headers: token ? { authorization: `Bearer ${token}` } : {} };
  return connect(
    line,
    new (line === '1.x' ? OlderHttp : StreamableHTTPClientTransport)(new URL(url), { requestInit }),
    options,
  );
}
