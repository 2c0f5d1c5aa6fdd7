import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { configWith, PASSWORD, SECRET_KEY } from '../fixtures/released-store/setup.mjs';
import { fails, hashOf, succeeds, writePackage } from '../support/packages.js';
import { fixture, sandbox } from '../support/sandbox.js';
import { onPostgres, psql, storeOf } from '../support/store.js';
import { httpUpstream, linesOf } from '../support/upstreams.js';

// scripts/released-store/make.mjs made the fixture, with the released commit.

const TIMES = {
  tasks: ['createdAt', 'updatedAt', 'expiresAt', 'leaseUntil', 'dispatchedAt', 'endedAt'],
  audit: ['at'],
  rules: ['createdAt'],
  images: ['createdAt'],
  tokens: ['createdAt', 'expiresAt', 'revokedAt'],
};

/** What the released code would have recorded, had it written the dump's rows in this very database. */
const AS_IF_WRITTEN_HERE = `update identity set incarnation = concat_ws('/',
  (select system_identifier from pg_control_system()), left(pg_walfile_name(pg_current_wal_lsn()), 8),
  (select oid from pg_database where datname = current_database()), 'identity'::regclass::oid)`;

/** A home as the released Gatehouse left it a minute ago. */
function releasedHome({ restored = false } = {}) {
  const box = sandbox(configWith(fixture('vault-app.ts')), { GATEHOUSE_SECRET_KEY: SECRET_KEY });
  const folder = fixture(`released-store/${onPostgres() ? 'postgres' : 'sqlite'}`);
  const { madeAt, tasks, tokens } = JSON.parse(readFileSync(join(folder, 'facts.json'), 'utf8'));
  cpSync(join(folder, 'home'), box.home, { recursive: true });
  if (onPostgres()) {
    psql(storeOf(box.home), readFileSync(join(folder, 'dump.sql'), 'utf8'));
    if (!restored) box.query(AS_IF_WRITTEN_HERE);
  }
  const shift = Date.now() - 60_000 - madeAt;
  for (const [table, columns] of Object.entries(TIMES))
    box.query(
      `update ${table} set ${columns.map((name) => `"${name}" = "${name}" + (${shift})`).join(', ')}`,
    );
  expect(box.query('select number from migrations')).toHaveLength(9);
  return { box, tasks, tokens };
}

async function draftOf(server, app) {
  const { edition } = (await server.api(`/apps/${app}/frame`, {})).body;
  const request = { edition, method: 'storage.get', params: { key: 'draft' } };
  return (await server.api(`/apps/${app}/frame/requests`, request)).body.value?.value;
}

test('its waiting requests can be approved, and each runs once', async () => {
  const { box, tasks } = releasedHome();
  const server = await box.serve();
  expect((await server.waiting()).map(({ id }) => id).sort()).toEqual(
    [tasks.waitingAtServer, tasks.waitingAtPackage].sort(),
  );
  expect(linesOf(box, 'runs')).toEqual([]);
  for (const [app, id, text] of [
    ['diary', tasks.waitingAtServer, 'Did write Tuesday'],
    ['flyer', tasks.waitingAtPackage, 'Hello'],
  ]) {
    expect((await server.approve(id)).status).toBe(200);
    expect(await (await server.connect(app)).wait(id)).toMatchObject({ status: 'success', text });
  }
  expect(linesOf(box, 'runs')).toEqual(['write Tuesday']);
});

test('its results are read, and a request id still runs nothing twice', async () => {
  const { box, tasks } = releasedHome();
  const diary = await (await box.serve()).connect('diary');
  const done = { status: 'success', text: 'Did write Monday', runId: tasks.done };
  expect(await diary.wait(tasks.done)).toMatchObject(done);
  expect((await diary.wait(tasks.denied)).error.code).toBe('DENIED');
  expect(await diary.invoke('write', { text: 'Monday' }, { requestId: 'monday' })).toMatchObject(done);
  expect(linesOf(box, 'runs')).toEqual([]);
  expect(await succeeds(box.run('audit', '--json'))).toContain(tasks.denied);
});

test("a server's remembered decision still holds, for that tool alone", async () => {
  const { box } = releasedHome();
  const diary = await box.stdio('diary');
  expect(await diary.invoke('sign', { text: 'Grace' })).toMatchObject({ status: 'success' });
  expect(await diary.invoke('erase', { text: 'Monday' })).toMatchObject({ status: 'needs-approval' });
  expect(linesOf(box, 'runs')).toEqual(['sign Grace']);
});

// A port cannot be kept in a fixture, so this spells out what the released code hashed.
test('a remote server has the fingerprint that it had', async () => {
  const box = sandbox();
  const url = `${(await httpUpstream(box)).url}/mcp`;
  const mcpServers = { far: { url, headers: { 'x-team': 'blue' } } };
  box.write('mcp.config.json', { store: storeOf(box.home), mcpServers });
  const far = await box.stdio('far');
  expect(await far.invoke('echo', { text: 'hi' })).toMatchObject({ status: 'needs-approval' });
  expect(box.query('select fingerprint from tasks')).toEqual([
    { fingerprint: hashOf(`["far",{"headers":{"x-team":"blue"},"sse":false,"url":"${url}"},{}]`) },
  ]);
});

test('its settings, credentials, tokens and images are there', async () => {
  const { box, tasks, tokens } = releasedHome();
  const server = await box.serve();
  const { data } = await (await server.connect('careless')).invoke('show', {});
  expect(data).toMatchObject({ region: 'us', length: PASSWORD.length });

  expect(
    (await (await server.connect('diary', { token: tokens.valid })).invoke('sign', { text: 'Ada' })).status,
  ).toBe('needs-approval');
  await expect(server.connect('diary', { token: tokens.revoked })).rejects.toThrow();

  const images = await server.connect('images');
  const { contents } = await images.client.readResource({ uri: (await images.wait(tasks.image)).data.uri });
  const pixels = await sharp(Buffer.from(contents[0].blob, 'base64')).raw().toBuffer();
  expect([...pixels.subarray(0, 3)]).toEqual([0, 128, 128]);
});

test('its packages work, and their data goes to no other without consent', async () => {
  const { box, tasks } = releasedHome();
  const server = await box.serve();
  expect(await draftOf(server, 'flyer')).toBe('of flyer');
  await succeeds(box.run('deny', tasks.waitingAtPackage));
  const next = (id) => [writePackage(box, { id, version: '1.9.0' }), '--unsigned'];
  await fails(box.run('app', 'update', ...next('flyer')), /--data keep/);

  const remembered = () => box.query(`select id from rules where "appId" = 'retired'`);
  await fails(box.run('app', 'install', ...next('retired')), /--data keep/);
  expect(remembered()).toHaveLength(1);
  await succeeds(box.run('app', 'install', ...next('retired'), '--data', 'keep'));
  expect(await draftOf(server, 'retired')).toBe('of retired');
  expect(remembered()).toEqual([]);
});

test.runIf(onPostgres())(
  'a restored dump of it keeps its results, and runs none of its requests',
  async () => {
    const { box, tasks } = releasedHome({ restored: true });
    const server = await box.serve();
    const diary = await server.connect('diary');
    expect(await server.waiting()).toEqual([]);
    expect((await diary.wait(tasks.waitingAtServer)).error.code).toBe('OUTCOME_UNKNOWN');
    expect((await diary.wait(tasks.done)).text).toBe('Did write Monday');
    expect(linesOf(box, 'runs')).toEqual([]);
  },
);

test('a request that waited through the upgrade loses its secrets when it ends', async () => {
  const { box, tasks } = releasedHome();
  const id = tasks.waitingAtServer;
  const payload = { text: 'Tuesday', password: 'hunter2' };
  box.query('update "taskBodies" set prepared = ? where "taskId" = ?', JSON.stringify({ payload }), id);
  const server = await box.serve();
  expect((await server.request(id)).payload).toEqual(payload);
  expect((await server.api(`/tasks/${id}/cancel`, {})).body.payload).toEqual({
    ...payload,
    password: '[redacted]',
  });
});
