import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { connectHttp } from '../support/clients.js';
import { MAIL, mailApp, mailSandbox } from '../support/mail.js';
import { post, toolCall } from '../support/raw.js';
import { AGENT_TOKEN, APPROVER_TOKEN, sandbox } from '../support/sandbox.js';
import { httpUpstream, listening } from '../support/upstreams.js';

const METRICS_TOKEN = 'metrics-token-for-tests';
const [TRACE, CLIENT_SPAN] = ['ab'.repeat(16), 'cd'.repeat(8)];
const TRACEPARENT = `00-${TRACE}-${CLIENT_SPAN}-01`;

const get = (url, token) => fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });

/** An upstream server that notes the trace context of each call. */
async function tracedUpstream(box) {
  const seen = [];
  const { url } = await httpUpstream(box, {
    admit(request) {
      request.on('data', (chunk) => {
        const { method, params } = JSON.parse(chunk);
        if (method === 'tools/call') seen.push({ header: request.headers.traceparent, ...params._meta });
      });
      request.pause();
      return true;
    },
  });
  return { seen, entry: { url: `${url}/mcp` } };
}

test('a trace runs from the client through an approval to the upstream server, and is logged and counted', async () => {
  const spans = [];
  const collector = await listening(async (request, response) => {
    spans.push(...(await json(request)).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans));
    response.end('{}');
  });
  const box = sandbox();
  const { seen, entry } = await tracedUpstream(box);
  box.write('mcp.config.json', {
    apps: [mailApp()],
    mcpServers: { up: entry },
    telemetry: { logs: 'json', metricsToken: METRICS_TOKEN, otlpUrl: `${collector.url}/v1/traces` },
  });
  const server = box.start('serve', '--port', '0');
  const records = () =>
    server.output.stderr
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await expect.poll(records).toContainEqual(expect.objectContaining({ event: 'start' }));
  const { url } = records().find(({ event }) => event === 'start');
  const hub = await connectHttp(`${url}/mcp`, { token: AGENT_TOKEN });
  const write = {
    name: 'invoke_capability',
    arguments: { app: 'up', id: 'write', parameters: { note: 'private-words' } },
  };
  const { runId } = (
    await hub.client.callTool({ ...write, _meta: { traceparent: TRACEPARENT, tracestate: 'a=unapproved' } })
  ).structuredContent;
  await hub.invoke('echo', { value: 1 }, { app: 'mail' });
  await hub.invoke('x"}\n\u001b', {}, { app: 'mail' });

  for (const token of [undefined, AGENT_TOKEN, APPROVER_TOKEN])
    expect((await get(`${url}/metrics`, token)).status).toBe(401);
  expect((await get(`${url}/api/approvals`, METRICS_TOKEN)).status).toBe(401);
  expect((await (await get(`${url}/metrics`, METRICS_TOKEN)).text()).split('\n')).toEqual(
    expect.arrayContaining([
      'gatehouse_calls_total{app="up",outcome="needs-approval"} 1',
      'gatehouse_calls_total{app="mail",outcome="UNKNOWN_CAPABILITY"} 1',
      'gatehouse_runs_total{app="mail",outcome="success"} 1',
      'gatehouse_tasks{status="needs-approval"} 1',
      'gatehouse_http_refusals_total{status="401"} 3',
      'gatehouse_store_up 1',
    ]),
  );

  await box.approve(runId);
  server.child.kill('SIGTERM');
  expect(await server.exited).toMatchObject({ code: 0, stdout: '' });
  const [call, run] = ['call up', 'run up'].map((name) => spans.find((span) => span.name === name));
  expect(call).toMatchObject({ traceId: TRACE, parentSpanId: CLIENT_SPAN });
  expect(run).toMatchObject({ traceId: TRACE, parentSpanId: call.spanId });
  const sent = `00-${TRACE}-${run.spanId}-01`;
  expect(seen).toEqual([{ header: sent, traceparent: sent, progressToken: expect.anything() }]);
  expect(records()).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        event: 'run',
        account: 'local',
        appId: 'up',
        outcome: 'success',
        taskId: runId,
        traceId: TRACE,
      }),
      expect.objectContaining({ event: 'output', message: 'printed by the module' }),
    ]),
  );
  expect(JSON.stringify(spans) + server.output.stderr).not.toContain('private-words');
});

test('without tracing, a well-formed traceparent is passed on as it is, and nothing else', async () => {
  const box = sandbox();
  const { seen, entry } = await tracedUpstream(box);
  box.write('mcp.config.json', { apps: [], mcpServers: { up: entry }, approvals: { mode: 'full' } });
  const { url } = await box.serve();
  const write = (meta, headers) => post(`${url}/apps/up/mcp`, toolCall({ id: 'write' }, 1, meta), headers);
  await write(undefined, { traceparent: TRACEPARENT });
  await write({ traceparent: `${TRACEPARENT}-and-a-message` });
  expect(seen.map(({ traceparent }) => traceparent)).toEqual([TRACEPARENT, undefined]);
  expect((await get(`${url}/metrics`)).status).toBe(404);
});

test('behind a proxy, links name the public address, and SIGTERM fails /readyz before it drains', async () => {
  const publicUrl = 'https://gatehouse.example.com';
  const box = mailSandbox({ publicUrl: `${publicUrl}/`, http: { lingerSeconds: 2 } });
  const server = await box.serve();
  const proxied = { host: 'gatehouse.example.com', origin: publicUrl };
  const send = toolCall({ id: 'send', parameters: { ...MAIL, holdUntil: box.path('go') } });
  const { runId, reviewUrl } = (await post(`${server.url}/apps/mail/mcp`, send, proxied)).body.result
    .structuredContent;
  expect(reviewUrl).toBe(`${publicUrl}/#/review/${runId}?account=local`);
  await server.approve(runId);
  await expect.poll(box.outbox).toEqual([MAIL]);

  const readiness = () =>
    get(`${server.url}/readyz`).then(
      ({ status }) => status,
      () => 'closed',
    );
  expect(await readiness()).toBe(200);
  server.child.kill('SIGTERM');
  await expect.poll(readiness).toBe(503);
  await expect.poll(readiness).toBe('closed');
  box.write('go', '');
  expect((await server.exited).code).toBe(0);
  expect(box.query('select outcome from tasks')).toEqual([{ outcome: 'success' }]);
  expect((await box.run('serve', '--port', '0', '--allow-anonymous')).stderr).toMatch(/loopback only/);
});
