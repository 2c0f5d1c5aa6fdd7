import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { AppContractError } from 'gatehouse-mcp';
import { expect, inject, onTestFinished, test } from 'vitest';
import { appOf, counting, decide, embeddedHost, resultOf } from '../../support/host.js';
import { MAIL, mailApp, mailSandbox } from '../../support/mail.js';
import { fixture } from '../../support/sandbox.js';
import { newDatabase, postgresTool, psql, queryPostgres, querySqlite, storeOf } from '../../support/store.js';

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4"/></svg>';

test('replicas that start together migrate once, and share a call, its approval and its result', async () => {
  const box = mailSandbox();
  const [first, second, third] = await Promise.all([box.serve(), box.serve(), box.serve()]);
  const { runId } = await (await first.connect('mail')).invoke('send', MAIL);
  await second.approve(runId);
  expect(await (await third.connect('mail')).wait(runId)).toMatchObject({
    status: 'success',
    data: { pid: first.child.pid },
  });
  expect(box.outbox()).toEqual([MAIL]);
  expect(box.query('select count(*) from identity')).toEqual([{ count: 1 }]);
});

test("expiry goes by the database's clock, not a replica's", async () => {
  const box = mailSandbox();
  const { runId } = await box.json('call', 'mail', 'send', `to=${MAIL.to}`, 'body=Hello');
  box.env.NODE_OPTIONS = `--import=${fixture('clock-a-day-ahead.mjs')}`;
  const server = await box.serve();
  await server.approve(runId);
  expect((await (await server.connect('mail')).wait(runId)).status).toBe('success');
});

test.each(['a new database', 'the one in use'])(
  'after a restore into %s, no request of the backup runs',
  async (where) => {
    const box = mailSandbox();
    const url = storeOf(box.home);
    let server = await box.serve();
    const { runId } = await (await server.connect('mail')).invoke('send', MAIL);
    const { digest } = await server.request(runId);
    const backup = postgresTool('pg_dump', ['--clean', '--if-exists', url]);
    await server.approve(runId);
    await (await server.connect('mail')).wait(runId);

    const store = where === 'a new database' ? newDatabase() : url;
    postgresTool('psql', ['-X', '--single-transaction', '--set', 'ON_ERROR_STOP=1', store], backup);
    if (store !== url)
      server = await box.serve('--config', box.write('restored.json', { apps: [mailApp()], store }));
    expect((await server.api(`/approvals/${runId}`, { decision: 'approve', digest })).status).toBe(409);
    const reply = await (await server.connect('mail')).wait(runId);
    expect(reply).toMatchObject({
      text: expect.stringContaining('restored from a backup'),
      error: { code: 'OUTCOME_UNKNOWN' },
    });
    expect(box.outbox()).toEqual([MAIL]);
  },
);

test('a store that is marked as restored ends a call that was dispatched a month ago', async () => {
  const { host, root } = embeddedHost();
  host.add(appOf({ go: counting([], { requiresConfirmation: true }) }));
  const { runId } = await host.call('demo', 'go', {});
  await host.close();
  const monthAgo = Date.now() - 30 * 86_400_000;
  psql(storeOf(root), `update tasks set status = 'running', "dispatchedAt" = ${monthAgo}`);
  psql(storeOf(root), "update identity set incarnation = ''");
  const { rows } = await embeddedHost({ root }).host.audit.page({ event: 'end' });
  expect(rows).toMatchObject([{ taskId: runId, outcome: 'OUTCOME_UNKNOWN' }]);
});

test("an app's long run id does not hold up the audit trail", async () => {
  const { host } = embeddedHost();
  const runId = randomBytes(4000).toString('hex');
  host.add(appOf({ go: { ...counting([]), run: () => ({ text: 'Done.', runId }) } }));
  expect((await host.call('demo', 'go', {})).runId).toBe(runId);
  expect((await host.audit.page()).rows).toMatchObject([{ capabilityId: 'go' }]);
});

test("an app's long error code does not keep its task from ending", async () => {
  const { host } = embeddedHost();
  const code = randomBytes(4000).toString('hex');
  const run = () => Promise.reject(new AppContractError(code, 'No.'));
  host.add(appOf({ go: counting([], { requiresConfirmation: true, run }) }));
  const { runId } = await host.call('demo', 'go', {});
  await decide(host, runId);
  expect((await resultOf(host, runId)).error.code).toBe(code);
});

test('an audit cursor beyond any number is refused as such', async () => {
  await expect(embeddedHost().host.audit.page({ cursor: `${'9'.repeat(30)}-1` })).rejects.toMatchObject({
    code: 'INVALID_PARAMETERS',
  });
});

test('a database that cannot hold every character is refused', async () => {
  const { url } = inject('postgres');
  const name = `latin_${randomBytes(8).toString('hex')}`;
  psql(`${url}/postgres`, `create database ${name} encoding 'LATIN1' template template0`);
  await expect(embeddedHost({ store: `${url}/${name}` }).host.open()).rejects.toThrow('encoded in LATIN1');
});

test('a host closes though the database never answers its goodbye', async () => {
  const url = new URL(newDatabase());
  const { port } = url;
  const sockets = [];
  const relay = createServer({ allowHalfOpen: true }, (client) => {
    const database = connect(Number(port), '127.0.0.1');
    sockets.push(...[client, database].map((socket) => socket.on('error', () => {})));
    client.pipe(database).pipe(client, { end: false });
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  url.port = relay.address().port;
  const { host } = embeddedHost({ store: url.href });
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    relay.close();
  });
  host.add(appOf({ go: counting([], { requiresConfirmation: true }) }));
  await host.call('demo', 'go', {});
  const listeners =
    "select pid from pg_stat_activity where datname = current_database() and query like 'listen%'";
  const direct = Object.assign(new URL(url), { port }).href;
  await expect.poll(() => queryPostgres(direct, listeners)).toHaveLength(1);
  await host.close();
});

test('a second home is refused, since it would hold a part of the files', async () => {
  const box = mailSandbox();
  await box.run('tasks');
  const other = mailSandbox({ store: storeOf(box.home) });
  const { code, stderr } = await other.run('tasks');
  expect([code, stderr]).toEqual([1, expect.stringContaining('in another home')]);
  other.write('gatehouse-home/home-id', /write (\S+) into/.exec(stderr)[1]);
  expect((await other.run('tasks')).code).toBe(0);
});

test('an address that is wrong is named as the cause, without its password', async () => {
  const { stderr } = await mailSandbox({ store: `${newDatabase()}_not` }).run('tasks');
  expect(stderr).toMatch(/PostgreSQL cannot be used: database .* does not exist/);
  expect(stderr).not.toContain('password-for-tests');
  expect((await mailSandbox({ store: './data.db' }).run('tasks')).stderr).toContain('such as postgres://');
});

test('store copy moves a home whole, and nothing can run from the source afterwards', async () => {
  const config = { apps: [mailApp(), 'images'] };
  const box = mailSandbox({ ...config, store: undefined });
  const old = await box.serve();
  const { runId } = await (await old.connect('mail')).invoke('send', MAIL);
  const { digest } = await old.request(runId);
  const image = (await (await old.connect('images')).invoke('render', { svg: SVG })).data;
  await old.api('/audit');
  const store = newDatabase();
  const moved = ['--config', box.write('moved.json', { ...config, store })];
  expect((await box.run('tasks', ...moved)).stderr).toContain('gatehouse store copy');

  expect(await box.run('store', 'copy', ...moved)).toMatchObject({ code: 0 });
  const own = "type = 'table' and name not in ('migrations', 'retired')";
  for (const { name } of querySqlite(box.home, `select name from sqlite_master where ${own}`))
    expect(queryPostgres(store, `select * from "${name}"`)).toEqual(
      querySqlite(box.home, `select * from "${name}"`),
    );
  expect(
    (await old.api(`/approvals/${runId}`, { decision: 'approve', digest })).body.error.message,
  ).toContain('retired');
  expect((await box.run('tasks')).stderr).toContain('retired');
  expect((await box.run('store', 'copy', ...moved)).stderr).toContain('in use already');
  const elsewhere = box.write('elsewhere.json', { store: newDatabase() });
  expect((await box.run('store', 'copy', '--config', elsewhere)).stderr).toContain(
    'copied to another database',
  );

  old.child.kill('SIGKILL');
  rmSync(box.path('gatehouse-home/gatehouse.db'));
  const server = await box.serve(...moved);
  await server.api(`/approvals/${runId}`, { decision: 'approve', digest });
  expect((await (await server.connect('mail')).wait(runId)).status).toBe('success');
  expect((await (await server.connect('images')).invoke('get', { id: image.id })).data).toEqual(image);
  expect(box.outbox()).toEqual([MAIL]);
});

test('a replica that is running refuses gated calls once a newer version has migrated', async () => {
  const box = mailSandbox();
  const agent = await (await box.serve()).connect('mail');
  box.query('insert into migrations values (1000)');
  expect(await agent.invoke('send', MAIL)).toMatchObject({
    text: expect.stringContaining('A newer Gatehouse'),
    error: { code: 'STORE_UNAVAILABLE', disposition: 'not_dispatched' },
  });
});
