import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mailApp } from '../support/mail.js';
import {
  AMOUNT,
  arrived,
  ID,
  jsonText,
  rawAgent,
  rawServers,
  rawStdio,
  readApi,
  readExactly,
} from '../support/numbers.js';
import { sandbox } from '../support/sandbox.js';
import { POST_HEADERS } from '../support/wire.js';

const EVERY_CLIENT = ['stdio', 'http'].flatMap((transport) =>
  ['older', 'modern'].map((generation) => ({ transport, generation })),
);
const PAYLOAD = `{"id":${ID},"amount":${AMOUNT}}`;
const ELICITING = { elicitation: { form: {} } };
const oneServer = (config = {}, generation = 'older') => ({
  apps: [],
  mcpServers: { raw: rawStdio(generation) },
  rules: { 'raw/allowed': 'allow', 'raw/ask': 'allow' },
  ...config,
});

async function connected(config, { transport = 'http', ...options } = {}) {
  const box = sandbox(config);
  const server = await box.serve();
  return { box, server, agent: await rawAgent({ box, url: transport === 'http' && server.url, ...options }) };
}

test.for(EVERY_CLIENT)(
  'a number keeps its value to every kind of server and back, allowed and gated: $generation client over $transport',
  { timeout: 180_000 },
  async (client) => {
    const config = await rawServers();
    const { server, agent } = await connected(config, client);

    async function approved(app, parameters) {
      const { runId } = (await agent.invoke(app, 'gated', parameters)).structuredContent;
      const { payload, digest } = await readApi(server.url, `/approvals/${runId}`);
      expect(payload).toEqual(readExactly(parameters));
      await server.api(`/approvals/${runId}`, { decision: 'approve', digest });
      return agent.invoke(app, 'gatehouse.task', `{"task":"${runId}","wait":45}`);
    }

    for (const app of Object.keys(config.mcpServers)) {
      const roundTrip = async (sent, reply, isGated, asText) => {
        const parameters = `{"value":${sent},"reply":${JSON.stringify(reply)}}`;
        const result = isGated
          ? await approved(app, parameters)
          : await agent.invoke(app, 'allowed', asText ? JSON.stringify(parameters) : parameters);
        expect(result.structuredContent, app).toMatchObject({ status: 'success' });
        expect(arrived(result).params.arguments, app).toEqual(readExactly(parameters));
        expect(result.structuredContent.data.value, app).toEqual(readExactly(reply));
      };
      const examples = [
        [AMOUNT, ID, false, false],
        [AMOUNT, ID, false, true],
        [AMOUNT, ID, true, false],
      ];
      await fc.assert(fc.asyncProperty(jsonText, jsonText, fc.boolean(), fc.boolean(), roundTrip), {
        numRuns: 15,
        examples,
        endOnFailure: true,
      });
    }
  },
);

test.for(EVERY_CLIENT)(
  'schemas, resources and prompts keep their numbers: $generation client over $transport',
  async (client) => {
    const { agent } = await connected(oneServer(), { ...client, app: 'raw' });
    const found = await agent.request('tools/call', '"name":"get_capabilities","arguments":{"id":"allowed"}');
    expect(found.content[0].text).toContain('"exclusiveMaximum":9223372036854775808');
    expect(JSON.stringify(found.structuredContent)).toContain('"9223372036854775808e0"');
    const id = readExactly(ID);
    expect((await agent.request('resources/list')).resources[0].size).toEqual(id);
    expect((await agent.request('resources/read', '"uri":"raw://a"')).contents[0]._meta).toEqual({ id });
    expect((await agent.request('prompts/get', '"name":"a"')).messages[0].content._meta).toEqual({ id });
  },
);

test('a large result keeps its numbers on the way through the SDK, as in a batch', async () => {
  const { server } = await connected(oneServer());
  const reply = `[${Array(2000).fill(ID)}]`;
  const params = {
    name: 'invoke_capability',
    arguments: { app: 'raw', id: 'allowed', parameters: { reply } },
  };
  const body = JSON.stringify([{ jsonrpc: '2.0', id: 1, method: 'tools/call', params }]);
  const response = await fetch(`${server.url}/mcp`, { method: 'POST', headers: POST_HEADERS, body });
  expect(await response.text()).toContain(reply);
});

test('a schema refuses no number for the sake of its rounding, and still refuses a wrong one', async () => {
  const { agent } = await connected(oneServer());
  const replyTo = async (parameters) => (await agent.invoke('raw', 'allowed', parameters)).structuredContent;
  for (const right of [
    '{"id":9223372036854775807}',
    `{"ids":[${ID},1234567890123456788]}`,
    '{"amount":1e400}',
    `{"id":"${ID}"}`,
  ])
    expect((await replyTo(right)).status, right).toBe('success');
  for (const wrong of [`{"id":-${ID}}`, `{"id":"#${ID}"}`, `{"reply":${ID}}`, `{"id":{"text":"${ID}"}}`, ID])
    expect((await replyTo(wrong)).error, wrong).toMatchObject({
      code: 'INVALID_PARAMETERS',
      disposition: 'not_dispatched',
    });
});

test('two numbers that round alike are two requests, and the digest of one does not approve the other', async () => {
  const { server, agent } = await connected(oneServer());
  const ask = async (id) => (await agent.invoke('raw', 'gated', `{"id":${id}}`)).structuredContent.runId;
  const [one, other] = [await ask(ID), await ask('1234567890123456788')];
  expect(other).not.toBe(one);
  const { digest } = await server.request(one);
  expect((await server.api(`/approvals/${other}`, { decision: 'approve', digest })).status).toBe(409);
});

test('"gatehouse approve" shows the exact numbers, and runs them once their gateway is gone', async () => {
  const box = sandbox(oneServer());
  const { runId } = await box.json('call', 'raw', 'gated', '--params', `{"id":${ID},"reply":"${AMOUNT}"}`);
  expect((await box.approve(runId)).stdout).toContain(`"id": ${ID}`);
  const reply = readExactly(
    (await box.run('call', 'raw', 'gatehouse.task', `task=${runId}`, '--json')).stdout,
  );
  expect(arrived(reply).params.arguments.id).toEqual(readExactly(ID));
  expect(reply.data.value).toEqual(readExactly(AMOUNT));
});

test('key=value keeps a number, and keeps digits as a string where the schema wants one', async () => {
  const box = sandbox(oneServer());
  const { stdout } = await box.run(
    'call',
    'raw',
    'allowed',
    `id=${ID}`,
    `amount=${AMOUNT}`,
    `reply=${ID}`,
    '--json',
  );
  expect(arrived(readExactly(stdout)).params.arguments).toEqual({ ...readExactly(PAYLOAD), reply: ID });
});

test('the form in a client shows the exact numbers', async () => {
  const shown = [];
  const onRequest = ({ message }) => shown.push(message) && '{"action":"decline"}';
  const box = sandbox(oneServer({ approvals: { inClient: true } }));
  const agent = await rawAgent({ box, capabilities: ELICITING, onRequest });
  await agent.invoke('raw', 'gated', PAYLOAD);
  expect(shown.join()).toContain(`"id": ${ID},\n  "amount": ${AMOUNT}`);
});

test.for(['older', 'modern'])(
  "an older client's answer to a question keeps its number: %s server",
  async (generation) => {
    const onRequest = () => `{"action":"accept","content":{"id":${ID}}}`;
    const agent = await rawAgent({
      box: sandbox(oneServer({}, generation)),
      capabilities: ELICITING,
      onRequest,
    });
    const { result, params } = arrived(await agent.invoke('raw', 'ask', '{}'));
    expect((result ?? params.inputResponses.id).content.id).toEqual(readExactly(ID));
  },
);

test('an answer and its result keep their numbers from one replica to another', async () => {
  const box = sandbox(oneServer({}, 'modern'));
  const [one, other] = await Promise.all(
    [box.serve(), box.serve()].map(async (server) =>
      rawAgent({ url: (await server).url, generation: 'modern', capabilities: ELICITING }),
    ),
  );
  const parameters = `{"reply":"${AMOUNT}"}`;
  const { requestState } = await one.invoke('raw', 'ask', parameters);
  const answer = `"inputResponses":{"question":{"action":"accept","content":{"id":${ID}}}}`;
  const result = await other.invoke('raw', 'ask', parameters, `"requestState":"${requestState}"`, answer);
  expect(arrived(result).params.inputResponses.id.content.id).toEqual(readExactly(ID));
  expect(result.structuredContent.data.value).toEqual(readExactly(AMOUNT));
});

test('a module gets every number that it can hold, and is refused any other', async () => {
  const { agent } = await connected({ apps: [mailApp()] });
  const echo = async (value) =>
    (await agent.invoke('mail', 'echo', `{"value":[${value}]}`)).structuredContent;
  for (const held of [
    '6.022e23',
    '602200000000000000000000',
    '1e18',
    '1.7976931348623157e308',
    '0.30000000000000004',
  ])
    expect((await echo(held)).data.value, held).toEqual([readExactly(held)]);
  for (const lost of [ID, AMOUNT, '1234567890123456800', '1e400', '1e-400'])
    expect(await echo(lost), lost).toMatchObject({
      text: expect.stringContaining('/value/0 is a number that cannot be held exactly'),
      error: { code: 'INVALID_PARAMETERS', disposition: 'not_dispatched' },
    });
});
