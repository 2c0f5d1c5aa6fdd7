import { describe, expect, test } from 'vitest';
import { EVERY_CONNECTION } from '../support/clients.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { MODERN_HEADERS, MODERN_META, post, toolCall } from '../support/raw.js';
import { AGENT_TOKEN, APPROVER_TOKEN, sandbox } from '../support/sandbox.js';

const GREET = { id: 'greet', parameters: { name: 'Ada' } };
const nested = (levels) => JSON.parse(`${'['.repeat(levels)}${']'.repeat(levels)}`);

test.for(EVERY_CONNECTION)(
  'the two tools, progress and limits ($line client, $transport)',
  async (connection) => {
    const agent = await mailSandbox().connect('mail', { ...connection, probeApart: true });
    expect((await agent.client.listTools()).tools.map(({ name }) => name)).toEqual([
      'get_capabilities',
      'invoke_capability',
    ]);
    expect((await agent.discover()).capabilities).toEqual([
      { id: 'send', description: 'Send one message.', permission: 'ask' },
      { id: 'echo', description: expect.any(String), permission: 'allow' },
    ]);
    expect((await agent.discover({ query: 'sending messages' })).capabilities[0]).toMatchObject({
      id: 'send',
      inputSchema: { required: ['to'] },
    });

    const steps = [];
    const result = await agent.result(
      'echo',
      { value: 1, steps: 2 },
      {},
      { onprogress: ({ progress }) => steps.push(progress) },
    );
    expect(result.structuredContent).toEqual({
      appId: 'mail',
      status: 'success',
      text: 'Echoed.',
      data: { value: 1 },
    });
    expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
    expect(steps).toEqual([1, 2]);

    const large = await agent.result('echo', { value: 'x'.repeat(70_000) });
    expect(large.structuredContent).toBeUndefined();
    expect(JSON.parse(large.content[0].text).data.value).toHaveLength(70_000);

    const unknown = await agent.result('sned', {});
    expect(unknown).toMatchObject({
      isError: true,
      structuredContent: { error: { code: 'UNKNOWN_CAPABILITY', diagnostic: { nearest: ['send', 'echo'] } } },
    });
    expect((await agent.invoke('echo', { value: nested(100) })).text).toContain('limited to 64 levels');
    expect((await agent.invoke('echo', '{"value": 9007199254740993}')).text).toContain(
      'cannot be held exactly',
    );
    expect((await agent.invoke('echo', '{"value"')).text).toContain('not valid JSON');
    await expect(agent.invoke('echo', { value: 'x'.repeat(9 << 20) })).rejects.toThrow('8 MiB');
    expect((await agent.invoke('echo', { value: 2 })).data).toEqual({ value: 2 });
  },
);

describe('stdio', () => {
  test('answers broken lines, goes on, and stops when stdin closes', async () => {
    const { type, child, exited } = sandbox().start('stdio', 'hello');
    type('{"jsonrpc": "2.0", oops');
    type('[]');
    type(
      JSON.stringify({ jsonrpc: '2.0', id: 'deep', method: 'ping', params: { _meta: { a: nested(100) } } }),
    );
    type(`${JSON.stringify(toolCall(GREET, 7))}\r`);
    child.stdin.end();
    const { code, stdout } = await exited;
    expect(code).toBe(0);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { id: null, error: { code: -32700, message: expect.stringContaining('not valid JSON') } },
      { id: null, error: { code: -32600 } },
      { id: 'deep', error: { message: expect.stringContaining('64 levels') } },
      { id: 7, result: { structuredContent: { text: 'Hello, Ada!' } } },
    ]);
  });

  test('of an unknown app names the known ones', async () => {
    expect(await sandbox().run('stdio', 'helo')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Nearest: hello'),
    });
  });
});

describe('HTTP', () => {
  test('needs the agent token, our Host and our Origin', async () => {
    const { url } = await sandbox().serve();
    const statusWith = async (headers) =>
      (await post(`${url}/apps/hello/mcp`, toolCall(GREET), headers)).status;
    expect(await statusWith({ origin: url })).toBe(200);
    expect(await statusWith({ authorization: '' })).toBe(401);
    expect(await statusWith({ authorization: `Bearer ${AGENT_TOKEN}x` })).toBe(401);
    expect(await statusWith({ authorization: `Bearer ${APPROVER_TOKEN}` })).toBe(403);
    expect(await statusWith({ host: 'rebound.example' })).toBe(403);
    expect(await statusWith({ host: '127.0.0.1.rebound.example' })).toBe(403);
    for (const origin of ['https://page.example', 'http://127.0.0.1:1', 'null'])
      expect(await statusWith({ origin })).toBe(403);
    expect(await (await fetch(`${url}/healthz`)).json()).toEqual({ status: 'ok' });
  });

  test('names the cause of bad input, and goes on serving', async () => {
    const { url } = await sandbox().serve();
    const refusalOf = async (body, app = 'hello', headers = {}) => {
      const answer = await post(`${url}/apps/${app}/mcp`, body, headers);
      return `${answer.status} ${answer.body.error.message}`;
    };
    const keepAlive = { connection: 'keep-alive' };
    expect(await refusalOf('{"broken": ')).toMatch(/^400 .*not valid JSON/);
    expect(await refusalOf(' '.repeat(9 << 20), 'hello', keepAlive)).toMatch(/^413 .*8 MiB/);
    expect(
      await refusalOf(' '.repeat(9 << 20), 'hello', { ...keepAlive, 'transfer-encoding': 'chunked' }),
    ).toMatch(/^413 .*8 MiB/);
    expect(await refusalOf(nested(100))).toMatch(/^400 .*64 levels/);
    expect(await refusalOf(toolCall(GREET), 'helo')).toMatch(/^404 .*Nearest: hello/);
    expect(await refusalOf(toolCall(GREET), 'hello', { 'content-type': 'text/plain' })).toMatch(/^415/);
    expect(
      await refusalOf(toolCall(GREET, 1, MODERN_META), 'hello', { ...MODERN_HEADERS, 'mcp-name': 'other' }),
    ).toMatch(/^400 .*Mcp-Name/);
    const badEnvelope = { ...MODERN_META, 'io.modelcontextprotocol/clientCapabilities': 1 };
    expect(await refusalOf(toolCall(GREET, 1, badEnvelope), 'hello', MODERN_HEADERS)).toMatch(
      /^400 .*envelope/,
    );
    expect((await post(`${url}/apps/hello/mcp`, toolCall(GREET))).body.result.structuredContent.text).toBe(
      'Hello, Ada!',
    );
  });

  test("the fast path and the SDK's handler give the same answer", async () => {
    const { url } = await sandbox().serve();
    for (const [meta, headers] of [
      [undefined, {}],
      [MODERN_META, MODERN_HEADERS],
    ]) {
      for (const input of [GREET, { id: 'greet' }]) {
        const plain = toolCall(input, 'a', meta);
        const unusual = { ...plain, params: { ...plain.params, unheardOf: true } };
        const [fast, slow] = await Promise.all(
          [plain, unusual].map((body) => post(`${url}/apps/hello/mcp`, body, headers)),
        );
        expect(fast.body.result.structuredContent.appId).toBe('hello');
        expect(fast.body).toEqual(slow.body);
      }
    }
  });

  test('overlapping calls with one JSON-RPC id each get their own reply', async () => {
    const { url } = await mailSandbox().serve();
    const values = Array.from({ length: 30 }, (_, n) => n);
    const answers = await Promise.all(
      values.map((value) =>
        post(`${url}/apps/mail/mcp`, toolCall({ id: 'echo', parameters: { value, ms: 90 - 3 * value } })),
      ),
    );
    expect(answers.map(({ body }) => body.result.structuredContent.data.value)).toEqual(values);
  });

  test("an app's server shows nothing of another app", async () => {
    const server = await mailSandbox().serve();
    const [mail, hello] = await Promise.all([server.connect('mail'), server.connect('hello')]);
    const { runId } = await mail.invoke('send', MAIL);
    expect((await mail.invoke('gatehouse.tasks')).data.tasks).toMatchObject([
      { id: runId, status: 'needs-approval' },
    ]);
    expect((await hello.invoke('gatehouse.tasks')).data.tasks).toEqual([]);
    expect((await hello.wait(runId)).error.code).toBe('INVALID_TASK');
    expect((await hello.invoke('gatehouse.cancel', { task: runId })).error.code).toBe('INVALID_TASK');
    expect((await hello.invoke('send', MAIL)).error.diagnostic.nearest).toEqual(['greet']);
  });

  test('refuses to start on a port in use, anonymously off loopback, or with one token for both roles', async () => {
    const box = sandbox();
    const { port } = new URL((await box.serve()).url);
    expect(await box.run('serve', '--port', port)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('the port is in use'),
    });
    expect((await box.run('serve', '--host', '0.0.0.0', '--allow-anonymous')).stderr).toContain(
      'loopback only',
    );
    expect(
      (await sandbox({}, { GATEHOUSE_APPROVER_TOKEN: AGENT_TOKEN }).run('serve', '--port', '0')).stderr,
    ).toContain('same as the agent token');
  });
});
