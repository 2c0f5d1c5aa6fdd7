import { randomBytes, subtle } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { agentTokenOf } from '../support/agent-tokens.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { fixture } from '../support/sandbox.js';
import { listening } from '../support/upstreams.js';

const KEY = randomBytes(32);
const SECRET = `whsec_${KEY.toString('base64')}`;
const PATH = '/services/T000/B000/the-secret-part';
const BAD_NAME = '<!channel> `x` https://a.example\nApproved & done';

async function isSigned(headers, body) {
  const key = await subtle.importKey('raw', KEY, { name: 'HMAC', hash: 'SHA-256' }, false, ['verify']);
  const [version, signature] = headers['webhook-signature'].split(',');
  const signed = [headers['webhook-id'], headers['webhook-timestamp'], body].join('.');
  const isRecent = Math.abs(Date.now() / 1000 - Number(headers['webhook-timestamp'])) < 300;
  return (
    version === 'v1' &&
    isRecent &&
    subtle.verify('HMAC', key, Buffer.from(signature, 'base64'), Buffer.from(signed))
  );
}

/** A gateway's home and its receiver. `answer` gives the status for a message. */
async function withReceiver(config = {}, answer = () => 204) {
  const heard = [];
  const receiver = await listening(async (request, response) => {
    const { headers, url: path } = request;
    const raw = await text(request);
    const message = { id: headers['webhook-id'], path, signed: await isSigned(headers, raw), raw };
    const body = JSON.parse(raw);
    heard.push({ ...message, body });
    response.writeHead(await answer(body), { location: '/elsewhere' }).end(path);
  });
  const box = mailSandbox(
    { webhook: { url: '${HOOK}', secret: '${SIGNING}' }, ...config },
    { HOOK: `${receiver.url}${PATH}`, SIGNING: SECRET },
  );
  const about = (taskId) => heard.filter(({ body }) => body.taskId === taskId);
  const hear = async (taskId, times = 1) => {
    await expect.poll(() => about(taskId).length).toBeGreaterThanOrEqual(times);
    return about(taskId).at(-1);
  };
  return { box, heard, about, hear };
}

test('of two replicas, one announces each request of each account, signed and without its payload', async () => {
  const { box, heard, hear } = await withReceiver({
    publicUrl: 'https://gatehouse.example.com',
    mcpServers: { odd: { command: process.execPath, args: [fixture('questioning-server.mjs')] } },
    rules: { 'odd/*': 'ask-another' },
  });
  const token = await agentTokenOf(box, 'laptop', 'ada&co', '--person', '<@U1>');
  const fromCommand = await box.json('call', 'mail', 'send', 'to=grace@example.com');
  const [one, two] = await Promise.all([box.serve(), box.serve()]);
  const local = await (await one.connect('mail')).invoke('send', MAIL);
  const odd = await (await two.connect('odd', { token })).invoke(BAD_NAME, {});

  await hear(fromCommand.runId);
  const reviewUrl = `https://gatehouse.example.com/#/review/${odd.runId}?account=ada%26co`;
  expect((await hear(odd.runId)).body).toEqual({
    type: 'approval.requested',
    text: `A call to \`odd/&lt;!channel&gt; ˋxˋ https∶//a․example\\nApproved &amp; done\` from \`&lt;＠U1&gt;\` in the account \`ada&amp;co\` waits for a second person's approval: <${reviewUrl}>`,
    account: 'ada&co',
    appId: 'odd',
    capabilityId: BAD_NAME,
    taskId: odd.runId,
    revision: 1,
    requester: '<@U1>',
    needsSecondPerson: true,
    expiresAt: expect.stringMatching(/^\d{4}-.*Z$/),
    reviewUrl,
  });
  const first = await hear(local.runId);
  expect(first.body).toMatchObject({
    account: 'local',
    needsSecondPerson: false,
    reviewUrl: local.reviewUrl,
  });
  for (const hidden of [MAIL.to, (await one.request(local.runId)).digest, SECRET])
    expect(first.raw).not.toContain(hidden);

  // An approval that ran out unspent makes the request wait again.
  box.query(
    `update tasks set status = 'queued', "ticketHash" = 'x', "ticketExpiresAt" = 1 where id = ?`,
    local.runId,
  );
  expect((await hear(local.runId, 2)).body.revision).toBe(2);
  expect([heard.length, new Set(heard.map(({ id }) => id)).size]).toEqual([4, 4]);
  expect(heard.every(({ signed }) => signed)).toBe(true);
});

test('a failing receiver delays no call, and hears again of what still waits, under the same id', async () => {
  let release = (_status) => {};
  const answers = [new Promise((resolve) => (release = resolve)), 500];
  const { box, heard, about, hear } = await withReceiver({}, () => answers.shift() ?? 200);
  const agent = await box.stdio('mail');
  const kept = await agent.invoke('send', MAIL);
  await hear(kept.runId);
  const withdrawn = await agent.invoke('send', { to: 'b' });
  await agent.invoke('gatehouse.cancel', { task: withdrawn.runId });
  release(307);

  await expect.poll(agent.stderr).toContain('The webhook works again.');
  expect(heard).toEqual([heard[0], heard[0], heard[0]]);
  expect([heard[0].path, heard[0].signed, about(withdrawn.runId)]).toEqual([PATH, true, []]);
  expect(agent.stderr()).toContain('it answered 307, and redirects are not followed');
  for (const hidden of [PATH, SECRET]) expect(agent.stderr()).not.toContain(hidden);
});

test("neither a dead replica's backlog nor a refused message holds up another request", async () => {
  let refused = '';
  const { box, heard, hear } = await withReceiver({}, ({ taskId }) => (taskId === refused ? 400 : 200));
  const token = await agentTokenOf(box, 'laptop', 'ada');
  const config = box.read('mcp.config.json');
  box.write('mcp.config.json', { ...JSON.parse(config), webhook: undefined });
  const doomed = await box.serve();
  const ada = await doomed.connect('mail', { token });
  const backlog = [];
  for (let count = 0; count < 50; count++) backlog.push((await ada.invoke('send', { to: `${count}` })).runId);
  const last = await (await doomed.connect('mail')).invoke('send', MAIL);
  doomed.child.kill('SIGKILL');
  [refused] = backlog;

  box.write('mcp.config.json', config);
  await box.serve();
  await hear(backlog[2]);
  expect(heard.slice(0, 4).map(({ body }) => body.taskId)).toEqual([
    refused,
    last.runId,
    backlog[1],
    backlog[2],
  ]);
});

test.each([
  ['url', { url: 'hooks.example.com/the-secret-part', secret: SECRET }, 'expected an address'],
  [
    'secret',
    { url: 'http://127.0.0.1/', secret: `whsec_${btoa('the-secret-part')}` },
    'at least 24 random bytes',
  ],
])('a bad %s stops the gateway with an error that does not quote it', async (key, webhook, advice) => {
  const { code, stderr } = await mailSandbox({ webhook }).run('serve', '--port', '0');
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`webhook\\.${key}: .*${advice}`))]);
  expect(stderr).not.toContain(webhook[key]);
});
