import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { appOf, counting, embeddedHost } from '../support/host.js';
import { MAIL, mailApp, mailSandbox } from '../support/mail.js';
import { fixture } from '../support/sandbox.js';
import { newDatabase, postgresTool, psql, queryPostgres, querySqlite, storeOf } from '../support/store.js';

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

test('text that PostgreSQL cannot hold comes back as it went in', async () => {
  const { host } = embeddedHost();
  host.add(appOf({ go: counting([], { requiresConfirmation: true }) }));
  const client = 'a\0b\uffff0c\uffff';
  const { runId } = await host.call('demo', 'go', {}, { client });
  expect((await host.approvals.get(runId)).client).toBe(client);
  expect((await host.audit.page()).rows).toMatchObject([{ client }]);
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
    psql(store, `begin; ${backup} commit;`);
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
