import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { stepSandbox } from '../support/callers.js';
import { AGENT_TOKEN } from '../support/sandbox.js';

const moduleOf = (description, run = '', prelude = '') =>
  `${prelude}\nexport default { id: 'demo', name: 'N', version: '1.0.0', description: '${description}', capabilities: { go: { description: 'D', run() { ${run}; return { text: 'went' }; } } } };`;

const heldCall = (agent) => agent.invoke('look', { name: 'held', held: true });

test('a call under way finishes when the hub is described anew', async () => {
  const box = stepSandbox({ apps: ['./demo.mjs'] });
  box.write('demo.mjs', moduleOf('First thoughts'));
  const server = await box.serve('--watch');
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  onTestFinished(() => client.close());
  const requestInit = { headers: { authorization: `Bearer ${AGENT_TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
  const parameters = { name: 'held', held: true };
  const held = client.callTool({
    name: 'invoke_capability',
    arguments: { app: 'one', id: 'look', parameters },
  });
  await box.started('held');
  box.write('demo.mjs', moduleOf('Second thoughts'));
  await expect
    .poll(async () => JSON.stringify(await client.listTools({}, { cacheMode: 'bypass' })))
    .toContain('Second thoughts');
  box.release('held');
  expect((await held).structuredContent.status).toBe('success');
});

test.each([
  ['a throw in a timer', 'setTimeout(() => { throw new Error("stray"); })'],
  ['a rejection that is no error', 'Promise.reject("stray")'],
  ["a failure in Node's own code", 'import("node:fs/promises").then(({ readFile }) => readFile("stray"))'],
  ['invalid progress, later', 'setTimeout(arguments[1].progress, 0, { completed: "stray" })'],
])("the gateway survives a module's stray error: %s", async (_kind, run) => {
  const box = stepSandbox({ apps: ['./demo.mjs'], rules: { 'demo/go': 'allow' } });
  box.write('demo.mjs', moduleOf('D', run));
  const server = await box.serve();
  await (await server.connect('demo')).invoke('go', {});
  await expect
    .poll(() => server.output.stderr)
    .toMatch(/An error was not handled: .*(?:stray|progress is invalid)/);
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
  server.child.kill('SIGTERM');
  expect((await server.exited).code).toBe(0);
});

test('after an error in its own code, the gateway finishes its calls and exits with a failure', async () => {
  const box = stepSandbox({ apps: ['./demo.ts'], rules: { '*/look': 'allow', 'demo/go': 'allow' } });
  // The timer calls our function itself, so the stack names only our code.
  box.write(
    'demo.ts',
    moduleOf('D', 'setTimeout(confinePath)', "import { confinePath } from 'gatehouse-mcp/host';"),
  );
  const server = await box.serve();
  const held = heldCall(await server.connect('one'));
  await box.started('held');
  await (await server.connect('demo')).invoke('go', {});
  await expect.poll(() => server.output.stderr).toContain('An error was not handled: TypeError');
  box.release('held');
  expect((await held).status).toBe('success');
  expect(await server.exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('an error of its own'),
  });
});

test("without a module, any uncaught error is the gateway's own, over stdio too", async () => {
  const box = stepSandbox();
  const fault = box.write('fault.cjs', 'process.on("SIGUSR2", () => { throw new Error("fault"); });');
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(fault)}`;
  const gateway = box.start('stdio');
  gateway.type(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }));
  await gateway.see('"id":1');
  gateway.child.kill('SIGUSR2');
  expect(await gateway.exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('an error of its own'),
  });
});
