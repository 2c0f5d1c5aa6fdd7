import { request as forward } from 'node:http';
import { expect, test } from 'vitest';
import { agentTokenOf } from '../support/agent-tokens.js';
import { connectHttp, replyOf } from '../support/clients.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { AGENT_TOKEN, fixture } from '../support/sandbox.js';
import { listening } from '../support/upstreams.js';

const ELICITATION = { form: {}, url: {} };
const EXPIRED = { error: { code: 'EXPIRED', disposition: 'unknown_after_dispatch' } };
const word = (text) => ({ action: 'accept', content: { word: text } });

/** Two replicas behind a balancer that never gives one of them two requests in a row. */
async function replicas(config = {}) {
  const interviewer = {
    command: process.execPath,
    args: [fixture('questioning-server.mjs'), 'starts'],
    cwd: '.',
  };
  const box = mailSandbox({
    mcpServers: { up: interviewer, twin: interviewer },
    rules: { 'up/interview': 'allow', 'twin/interview': 'allow' },
    ...config,
  });
  const [one, two] = await Promise.all([box.serve(), box.serve()]);
  let turn = 0;
  const balancer = await listening((request, response) => {
    const { method, headers, url } = request;
    const onward = forward(`${[one, two][turn++ % 2].url}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, connection: 'close' })),
    );
    request.pipe(onward).on('error', () => response.destroy());
  });
  const connect = (path, onQuestion, token = AGENT_TOKEN) =>
    connectHttp(`${balancer.url}${path}`, {
      token,
      capabilities: { elicitation: ELICITATION },
      setUp: (client) => client.setRequestHandler('elicitation/create', ({ params }) => onQuestion(params)),
    });
  const starts = () => box.read('starts').trim().split('\n').length;
  const leftBehind = () => box.query(`select note from claims where name like '%/handover/%'`);
  return { box, one, two, connect, starts, leftBehind };
}

/** One request of a call on the hub, so that the test decides where each goes. */
async function step({ url }, token, call, { requestState } = {}, answer = undefined) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientInfo': { name: 'by-hand', version: '1' },
    'io.modelcontextprotocol/clientCapabilities': { elicitation: ELICITATION },
  };
  const resumed = requestState && { requestState, inputResponses: { question: answer } };
  const params = { name: 'invoke_capability', arguments: call, _meta, ...resumed };
  const response = await fetch(`${url}/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': params.name,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  });
  const { result } = await response.json();
  return result.requestState ? result : replyOf(result);
}

const INTERVIEW = { app: 'up', id: 'interview' };

test('every kind of question can be answered on the other replica, and only by who was asked', async () => {
  const { box, one, two, connect, starts, leftBehind } = await replicas({ approvals: { inClient: true } });
  const [ada, otherAccount, otherPerson, otherApps] = await Promise.all([
    agentTokenOf(box, 'ada', 'ada'),
    agentTokenOf(box, 'elsewhere', 'bob', '--person', 'ada'),
    agentTokenOf(box, 'colleague', 'ada', '--person', 'eve'),
    agentTokenOf(box, 'narrow', 'ada', '--apps', 'mail'),
  ]);

  const interviewed = await connect('/apps/up/mcp', ({ message }) => word(message.split('\n').at(-1)), ada);
  expect((await interviewed.invoke('interview')).text).toBe('one two three');
  expect(starts()).toBe(1);

  const inClient = await connect('/mcp', () => ({ action: 'accept', content: { approve: true } }));
  expect((await inClient.invoke('send', MAIL, { app: 'mail' })).status).toBe('success');

  // A team's member gets the review page, whatever `inClient` says.
  const opened = [];
  const open = ({ url }) => opened.push(url) && { action: 'decline' };
  const waiting = await (await connect('/apps/mail/mcp', open, ada)).invoke('send', MAIL);
  expect([waiting.status, opened]).toEqual(['needs-approval', [waiting.reviewUrl]]);
  expect(box.outbox()).toEqual([MAIL]);

  const first = await step(one, ada, INTERVIEW);
  for (const token of [otherAccount, otherPerson, AGENT_TOKEN])
    expect(await step(two, token, INTERVIEW, first, word('stolen'))).toMatchObject(EXPIRED);
  expect(await step(two, otherApps, { app: 'mail', id: 'send' }, first, word('stolen'))).toMatchObject(
    EXPIRED,
  );
  const racing = await Promise.all([one, two, two].map((at) => step(at, ada, INTERVIEW, first, word('a'))));
  expect(racing.filter(({ error }) => error?.code === 'EXPIRED')).toHaveLength(2);
  const second = racing.find(({ requestState }) => requestState);
  const third = await step(two, ada, INTERVIEW, second, word('b'));
  expect((await step(two, ada, INTERVIEW, third, word('c'))).text).toBe('a b c');
  expect(await step(two, ada, INTERVIEW, third, word('again'))).toMatchObject(EXPIRED);
  expect([starts(), leftBehind()]).toEqual([2, []]);
});

test('once the replica that asked is dead, a stored call is followed, and no call starts again', async () => {
  const { box, one, two, starts, leftBehind } = await replicas();
  const send = { app: 'mail', id: 'send', parameters: MAIL };
  const named = { ...INTERVIEW, app: 'twin', requestId: 'named' };
  const asked = [];
  for (const call of [send, INTERVIEW, named]) asked.push(await step(one, AGENT_TOKEN, call));
  const [{ id }] = await two.waiting();
  one.child.kill('SIGKILL');
  await one.exited;

  const replies = Promise.all([
    step(two, AGENT_TOKEN, send, asked[0], { action: 'accept' }),
    step(two, AGENT_TOKEN, INTERVIEW, asked[1], word('a')),
    step(two, AGENT_TOKEN, named, asked[2], word('a')),
  ]);
  await two.approve(id);
  expect(await replies).toMatchObject([
    { status: 'success', runId: id },
    EXPIRED,
    { error: { code: 'OUTCOME_UNKNOWN' }, runId: expect.stringMatching(/^task_/) },
  ]);
  expect(await step(two, AGENT_TOKEN, send, asked[0], { action: 'accept' })).toMatchObject(EXPIRED);
  expect([box.outbox(), starts()]).toEqual([[MAIL], 2]);
  expect(leftBehind().filter(({ note }) => note !== '')).toEqual([]);
});
