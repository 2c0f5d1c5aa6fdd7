import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MAIL, mailApp, mailSandbox } from '../support/mail.js';
import { writeMiniApp } from '../support/miniapp.js';
import { fails, succeeds } from '../support/packages.js';
import { post, toolCall } from '../support/raw.js';
import { contentsOf, fixture } from '../support/sandbox.js';
import { servedTeam } from '../support/team.js';
import { httpUpstream, UPSTREAM } from '../support/upstreams.js';

const greet = toolCall({ id: 'greet', parameters: { name: 'Ada' } });
const statusWith = async ({ url }, token, app = 'hello') =>
  (await post(`${url}/apps/${app}/mcp`, greet, { authorization: `Bearer ${token}` })).status;

test('a named token opens its own door and its own apps, until it expires or is revoked', async () => {
  const box = mailSandbox();
  const { server, admin, token, member } = await servedTeam(box);
  const agent = (
    await succeeds(box.run('tokens', 'create', 'laptop', '--account', 'ada', '--apps', 'hello'))
  ).trim();
  const ada = await member('ada');

  expect(await statusWith(server, agent)).toBe(200);
  expect(await statusWith(server, agent, 'mail')).toBe(404);
  const hub = await server.connect(undefined, { token: agent });
  expect(
    JSON.stringify([
      await hub.client.listTools(),
      await hub.discover(),
      await hub.discover({ query: 'send mail' }),
    ]),
  ).not.toContain('mail');
  expect((await hub.invoke('send', MAIL, { app: 'mail' })).error.code).toBe('UNKNOWN_APP');
  expect((await hub.discover({ app: 'mail' })).error.code).toBe('UNKNOWN_APP');
  expect((await server.api('/approvals', undefined, ada.tokens.agent)).status).toBe(403);
  for (const approving of [ada.tokens.approver, admin]) expect(await statusWith(server, approving)).toBe(403);
  expect((await ada.api('/tokens')).status).toBe(403);
  expect((await server.api('/tokens', { name: 'laptop', account: 'bob' }, admin)).body.error.message).toMatch(
    /already/,
  );
  await fails(
    box.run('tokens', 'create', 'mine', '--account', 'ada', '--role', 'approver'),
    /only at a terminal/,
  );

  await succeeds(box.run('tokens', 'revoke', 'laptop'));
  expect(await statusWith(server, agent)).toBe(401);
  const brief = await token('ada', { days: 1e-8 });
  await expect.poll(() => statusWith(server, brief)).toBe(401);
  await server.api('/people/ada', undefined, admin, 'DELETE');
  expect([await statusWith(server, ada.tokens.agent), (await ada.api('/approvals')).status]).toEqual([
    401, 401,
  ]);

  const { tokens } = await box.json('tokens', 'list', '--account', 'ada');
  expect(tokens.map(({ state }) => state).sort()).toEqual(['expired', 'revoked', 'revoked', 'revoked']);
  const kept =
    contentsOf(box.home) + JSON.stringify(box.query('select * from tokens')) + server.output.stderr;
  for (const secret of [agent, admin, ada.tokens.approver]) expect(kept).not.toContain(secret);
  expect((await box.json('audit', '--account', 'ada', '--event', 'token')).rows).toHaveLength(7);
  await fails(box.run('tokens', 'revoke', '--person', 'adda'), /Check the name/);
  const ghost = await server.connect(undefined, { token: await token('bob', { apps: ['maul'] }) });
  expect((await ghost.invoke('send', MAIL, { app: 'maul' })).text).toBe('There is no app "maul".');
  await fails(box.run('tasks', '--account', 'adda'), /no account "adda"/);
});

test('accounts share a process only where its entry says so, and no token goes upstream', async () => {
  const box = mailSandbox();
  const seen = [];
  const remote = await httpUpstream(box, { admit: ({ headers }) => seen.push(headers) });
  const { store } = JSON.parse(box.read('mcp.config.json'));
  const mcpServers = {
    own: UPSTREAM,
    common: { ...UPSTREAM, shared: true },
    remote: { url: `${remote.url}/mcp` },
  };
  box.write('mcp.config.json', { store, apps: [], mcpServers, approvals: { mode: 'full' } });
  const { member } = await servedTeam(box);
  const people = [await member('ada'), await member('bob')];
  const hubs = await Promise.all(people.map((person) => person.connect()));
  const pids = async (app) =>
    new Set(await Promise.all(hubs.map(async (hub) => (await hub.invoke('echo', {}, { app })).data.pid)));
  expect((await pids('own')).size).toBe(2);
  expect((await pids('common')).size).toBe(1);
  await pids('remote');
  expect(new Set(seen.map((headers) => headers['mcp-session-id']).filter(Boolean)).size).toBe(2);
  expect(JSON.stringify(seen)).not.toMatch(/gatehouse_|authorization/);
});

test("configuration, credentials and rules are an account's own, and only an admin chooses a path", async () => {
  const box = mailSandbox(
    { apps: [fixture('vault-app.ts'), mailApp()] },
    { GATEHOUSE_SECRET_KEY: 'a key for the tests' },
  );
  const { server, admin, member } = await servedTeam(box);
  const [ada, bob] = [await member('ada'), await member('bob')];
  const save = (values, credentials) =>
    ada.api('/apps/careless/configuration', { revision: 0, values, credentials }, 'PUT');
  expect((await save({ folder: '/etc' })).body.error.code).toBe('PERMISSION_REQUIRED');
  expect((await save({ region: 'us' }, { password: 'correct horse' })).status).toBe(200);

  const [ofAda, ofBob] = [await ada.connect(), await bob.connect()];
  expect((await ofAda.invoke('show', {}, { app: 'careless' })).data).toMatchObject({
    region: 'us',
    password: '[redacted]',
    length: 13,
  });
  expect((await ofBob.invoke('show', {}, { app: 'careless' })).data).toEqual({
    region: 'eu',
    retries: 1,
    folder: '',
  });
  expect(server.output.stderr).not.toContain('correct horse');
  // If it were blotted out for Bob, he could test guesses at it.
  expect((await ofBob.invoke('echo', { value: 'correct horse' }, { app: 'mail' })).data.value).toBe(
    'correct horse',
  );

  await ada.approve((await ofAda.invoke('send', MAIL, { app: 'mail' })).runId, { remember: 'always' });
  expect((await ofAda.invoke('send', { to: 'again' }, { app: 'mail' })).status).toBe('success');
  expect((await ofBob.invoke('send', MAIL, { app: 'mail' })).status).toBe('needs-approval');

  const asAdmin = await fetch(`${server.url}/api/apps/careless/configuration`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${admin}`, 'gatehouse-account': 'ada' },
    body: JSON.stringify({ revision: 1, values: { folder: box.dir } }),
  });
  expect(asAdmin.status).toBe(200);
  expect((await ada.api('/audit?event=configure')).body.rows.map(({ approver }) => approver)).toEqual([
    'ops (token root)',
    'ada (token token-1)',
  ]);
});

test('under ask-another, nobody approves their own call, by any route', async () => {
  const box = mailSandbox({
    rules: { 'mail/*': 'ask-another', 'mail/send': 'allow' },
    approvals: { inClient: true },
  });
  const { member } = await servedTeam(box);
  const [ada, bob] = [await member('ada'), await member('ada', { person: 'bob' })];
  const sayYes = (client) =>
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { approve: true } }));
  const agent = await ada.connect('mail', { capabilities: { elicitation: { form: {} } }, setUp: sayYes });
  const { runId, status, reviewUrl } = await agent.invoke('send', MAIL);
  expect([status, reviewUrl]).toEqual(['needs-approval', expect.stringMatching(/\?account=ada$/)]);

  expect((await ada.api(`/approvals/${runId}`)).body).toMatchObject({
    requester: 'ada',
    second: 'another',
    remember: [],
  });
  expect(await ada.approve(runId)).toMatchObject({
    status: 403,
    body: { error: { code: 'SECOND_PERSON_REQUIRED' } },
  });
  expect((await box.approve(runId, '--account', 'ada')).stdout).toContain('someone other than the requester');
  expect((await bob.approve(runId, { remember: 'always' })).status).toBe(400);
  expect(box.outbox()).toEqual([]);

  expect((await bob.approve(runId)).status).toBe(200);
  expect((await agent.wait(runId)).status).toBe('success');
  expect(box.outbox()).toEqual([MAIL]);
  expect((await ada.api('/audit?event=approve')).body.rows).toMatchObject([
    { requester: 'ada', approver: 'bob (token token-3)' },
  ]);
});

test("a replica runs an account's approved call though its owner is gone, and the two share one rate limit", async () => {
  const box = mailSandbox({ rateLimit: { accounts: { greedy: 10, batching: 10 } } });
  const { server, token, member } = await servedTeam(box);
  const other = await box.serve();

  const [greedy, modest] = [await token('greedy'), await token('modest')];
  const leftOfMinute = 60_000 - (Date.now() % 60_000);
  if (leftOfMinute < 8000) await sleep(leftOfMinute + 100);
  const statuses = await Promise.all(
    Array.from({ length: 30 }, (_, n) => statusWith(n % 2 ? server : other, greedy)),
  );
  expect(statuses.sort()).toEqual([...Array(10).fill(200), ...Array(20).fill(429)]);
  const refused = await post(`${other.url}/mcp`, greet, { authorization: `Bearer ${greedy}` });
  expect(Number(refused.headers['retry-after'])).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
  expect(await statusWith(server, modest)).toBe(200);
  const batch = Array.from({ length: 11 }, (_, id) => ({ ...greet, id }));
  expect(
    (
      await post(`${server.url}/apps/hello/mcp`, batch, {
        authorization: `Bearer ${await token('batching')}`,
      })
    ).status,
  ).toBe(429);

  const ada = await member('ada');
  const { runId } = await (await other.connect('mail', { token: ada.tokens.agent })).invoke('send', MAIL);
  other.child.kill('SIGTERM');
  await other.exited;
  await expect.poll(() => box.query('select epoch from tasks')).toEqual([{ epoch: 2 }]);
  await ada.approve(runId);
  expect((await (await ada.connect('mail')).wait(runId)).data.pid).toBe(server.child.pid);
  expect(box.outbox()).toEqual([MAIL]);
});

test('a second person sees the settings, and the requester cannot change them afterwards', async () => {
  const box = mailSandbox({ apps: [fixture('vault-app.ts')], rules: { 'careless/show': 'ask-another' } });
  const { member } = await servedTeam(box);
  const [ada, bob] = [await member('ada'), await member('ada', { person: 'bob' })];
  const save = (revision, region) =>
    ada.api('/apps/careless/configuration', { revision, values: { region } }, 'PUT');
  await save(0, 'staging');
  const agent = await ada.connect('careless');
  const { runId } = await agent.invoke('show', {});
  expect((await bob.api(`/approvals/${runId}`)).body.settings).toEqual({ region: 'staging' });
  await save(1, 'production');
  await bob.approve(runId);
  await expect
    .poll(async () => (await bob.api(`/approvals/${runId}`)).body)
    .toMatchObject({ waitsAgain: { reason: 'settings-changed' }, settings: { region: 'production' } });
  expect((await agent.invoke('gatehouse.task', { task: runId })).status).toBe('needs-approval');
  await bob.approve(runId);
  expect((await agent.wait(runId)).data.region).toBe('production');
});

test("a member neither opens the server to an app, nor reads the file's values, nor blots out the log", async () => {
  const box = mailSandbox(
    {
      apps: [{ use: './wide.mjs', values: { key: 'typed-in-clear' } }, './probe'],
      approvals: { waitMinutes: 0.01 },
    },
    { GATEHOUSE_SECRET_KEY: 'a key for the tests' },
  );
  writeMiniApp(box, { agentAccess: ['session.run'] });
  const path = { type: 'string', format: 'path' };
  const properties = {
    key: { type: 'string' },
    name: { type: 'string' },
    maybe: { anyOf: [path, { type: 'null' }] },
    byName: { type: 'object', additionalProperties: path },
    roots: { type: 'array', items: { type: 'string' } },
  };
  const configuration = {
    version: 1,
    schema: { type: 'object', properties },
    defaults: {},
    credentialSlots: [{ id: 'word', label: 'Word' }],
  };
  box.write(
    'wide.mjs',
    `export default { id: 'wide', name: 'Wide', version: '1.0.0', description: 'Has paths.', configuration: ${JSON.stringify(configuration)},
      capabilities: { go: { description: 'Go.', requiresConfirmation: true, run: () => ({}) } } }`,
  );
  const { server, member } = await servedTeam(box);
  const ada = await member('ada');
  const save = (app, values, credentials) =>
    ada.api(`/apps/${app}/configuration`, { revision: 0, values, credentials }, 'PUT');
  for (const [app, values] of [
    ['wide', { maybe: '/etc' }],
    ['wide', { byName: { a: '/etc' } }],
    ['wide', { roots: ['/etc'] }],
    ['probe', { 'agent:session.run': true }],
  ])
    expect([values, (await save(app, values)).body.error?.code]).toEqual([values, 'PERMISSION_REQUIRED']);
  const saved = await save(
    'wide',
    { name: 'Ada', maybe: null, roots: [] },
    { word: 'waits for your approval' },
  );
  expect(saved.body.values).toEqual({ key: '[redacted]', name: 'Ada', maybe: null, roots: [] });

  // Nobody reads this request again, and it still ends.
  const { runId } = await (await ada.connect('wide')).invoke('go', {});
  await expect
    .poll(() => box.query('select outcome from tasks where id = ?', runId))
    .toEqual([{ outcome: 'EXPIRED' }]);
  const local = await server.connect('wide');
  await expect
    .poll(() => local.invoke('go', {}).then(() => server.output.stderr))
    .toContain('wide/go waits for your approval');
});
