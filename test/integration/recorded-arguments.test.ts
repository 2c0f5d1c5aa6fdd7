import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { stepSandbox } from '../support/callers.js';
import { appOf, counting, decide, embeddedHost, gate, resultOf } from '../support/host.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { fixture, sandbox } from '../support/sandbox.js';
import { onPostgres, query } from '../support/store.js';
import { official } from '../support/upstreams.js';

const input = z.looseObject({
  word: z.string().meta({ writeOnly: true }).optional(),
  n: z.number().optional(),
});
const SENT = { user: 'ada', password: 'hunter-named', word: 'hunter-marked' };
const MASKED = { user: 'ada', password: '[redacted]', word: '[redacted]' };

function demo(options = {}, extra = {}) {
  const runs = [];
  const embedded = embeddedHost({ rules: { 'demo/no': 'deny' }, ...options });
  const capability = (more = {}) => counting(runs, { input, ...more });
  embedded.host.add(
    appOf({ go: capability(), no: capability(), ask: capability({ requiresConfirmation: true, ...extra }) }),
  );
  const calls = async (filter = {}) =>
    (await embedded.host.audit.page({ event: 'call', ...filter })).rows.reverse();
  const stored = () =>
    JSON.stringify(
      ['taskBodies', 'tasks', 'audit'].map((table) => query(embedded.root, `select * from "${table}"`)),
    );
  return { ...embedded, runs, calls, stored };
}

test('allowed, denied, refused and gated calls all record their arguments, without secrets', async () => {
  const { host, calls, runs } = demo();
  for (const id of ['go', 'no', 'ask']) await host.call('demo', id, SENT);
  await host.call('demo', 'go', { ...SENT, n: 'one' });
  await host.call('demo', 'go', ['a list']);
  expect((await calls()).map((row) => [row.outcome, row.arguments])).toEqual([
    ['success', MASKED],
    ['DENIED', MASKED],
    ['needs-approval', MASKED],
    ['INVALID_PARAMETERS', { ...MASKED, n: 'one' }],
    ['INVALID_PARAMETERS', { parameters: ['a list'] }],
  ]);
  expect(runs).toEqual([SENT]);
});

test('the record has the payload as it was prepared, whatever the app then does to it', async () => {
  const { host } = embeddedHost();
  const prepare = ({ word }) => ({ file: 'a.txt', renamed: word, line: `log in with ${word}` });
  host.add(
    appOf({
      go: counting([], {
        input,
        prepare,
        run: (payload) => ({ data: Object.assign(payload, { file: 'b' }) }),
      }),
    }),
  );
  await host.call('demo', 'go', SENT);
  expect((await host.audit.page()).rows[0].arguments).toEqual({
    file: 'a.txt',
    renamed: '[redacted]',
    line: 'log in with [redacted]',
  });
});

test.for([
  ['a result', 'success', ({ host }, id) => decide(host, id)],
  ['a denial', 'DENIED', ({ host }, id) => decide(host, id, 'deny')],
  ['a cancellation', 'CANCELLED', ({ host }, id) => host.tasks.cancel(id, 'grace')],
  ['expiry', 'EXPIRED', ({ world }) => Object.assign(world, { skew: 2 * 3_600_000 })],
])(
  'a stored payload loses its secrets at %s, and its requestId still finds it',
  async ([, outcome, finish]) => {
    const made = demo();
    const { host, runs, stored, root } = made;
    const sent = { ...SENT, filler: 'x'.repeat(20_000), token: 'hunter-last' };
    const { runId } = await host.call('demo', 'ask', sent, { requestId: 'once' });
    expect((await host.approvals.get(runId)).payload).toEqual(sent);
    await finish(made, runId);
    const result = await resultOf(host, runId);
    expect(result.error?.code ?? result.status).toBe(outcome);
    expect(runs).toEqual(outcome === 'success' ? [sent] : []);
    expect((await host.tasks.detail(runId)).payload).toEqual({ ...sent, ...MASKED, token: '[redacted]' });
    expect((await host.call('demo', 'ask', sent, { requestId: 'once' })).runId).toBe(runId);
    await host.audit.page();
    expect(stored()).not.toContain('hunter');
    await host.close();
    if (!onPostgres()) expect(readFileSync(join(root, 'gatehouse.db'), 'latin1')).not.toContain('hunter');
  },
);

test('a payload loses its secrets when another process finds that its own has stopped', async () => {
  const [started, finished] = [gate(), gate()];
  const run = () => {
    started.open();
    return finished.opened.then(() => ({ text: 'Late.' }));
  };
  const { host, root } = demo({}, { run });
  const { runId } = await host.call('demo', 'ask', SENT);
  await decide(host, runId);
  await started.opened;
  const other = embeddedHost({ root });
  other.world.skew = 600_000;
  expect(await other.host.tasks.detail(runId)).toMatchObject({
    error: { code: 'OUTCOME_UNKNOWN' },
    payload: MASKED,
  });
  finished.open();
});

test('calls that differ only in a secret are not taken for each other', async () => {
  const { host } = demo();
  const { runId } = await host.call('demo', 'ask', SENT);
  await decide(host, runId);
  await host.approvals.outcome(runId, { ms: 20_000 });
  expect(await host.call('demo', 'ask', SENT)).toMatchObject({ runId, repeated: true });
  const earlierOf = async (sent) =>
    (await host.approvals.get((await host.call('demo', 'ask', sent)).runId)).earlier;
  expect(await earlierOf({ ...SENT, password: 'another' })).toBeUndefined();
  expect(await earlierOf(SENT)).toMatchObject({ taskId: runId });
});

test('search text stays text, in audit rows and tasks', async () => {
  const { host, calls } = demo();
  const texts = [
    '100%',
    'a_b',
    'axb',
    'C:\\new',
    'C:\notes',
    'say "hi"',
    "it's!",
    'Übung 笔记😀',
    'Notes.md',
    'nul\0',
    'end\\',
  ];
  for (const text of texts) await host.call('demo', 'ask', { v: text });
  for (const search of [
    '%',
    '_',
    '\\',
    '\\n',
    '\n',
    '"h',
    '\\"',
    "'",
    '!',
    'Übung',
    '笔记😀',
    'notes',
    'NOTES.MD',
    '\0',
    'absent',
  ]) {
    const expected = texts.filter((text) => text.toLowerCase().includes(search.toLowerCase()));
    const { tasks } = await host.tasks.page({ search });
    expect(
      (await calls({ search })).map((row) => row.arguments.v),
      search,
    ).toEqual(expected);
    expect(tasks.map((task) => task.arguments.v).reverse(), search).toEqual(expected);
  }
  const { buckets } = await host.audit.chart({ search: 'a_b' });
  expect(buckets.reduce((sum, bucket) => sum + bucket.calls, 0)).toBe(1);
});

test('a search pages through a long trail and misses nothing', async () => {
  const { host, root, world } = demo();
  await host.audit.page();
  query(
    root,
    `insert into audit (at, scope, event, "appId", "capabilityId", arguments)
     with recursive n(i) as (select 0 union all select i + 1 from n where i < 60000)
     select i / 3, ?, 'call', 'demo', 'go', '{"v":"' || case when i < 2 or i between 9995 and 10005 then 'hit' else 'x' end || '","i":' || i || '}' from n`,
    world.scope,
  );
  const first = await host.audit.page({ search: 'hit', limit: 9 });
  const second = await host.audit.page({ search: 'hit', cursor: first.nextCursor });
  expect([...first.rows, ...second.rows].map((row) => row.arguments.i)).toEqual([
    ...Array.from({ length: 11 }, (_, n) => 10_005 - n),
    1,
    0,
  ]);
});

test('a row names the project, the remembered decision and who made it, and commands find it by a file name', async () => {
  const box = stepSandbox({ mcpServers: { files: official('filesystem', '~') } });
  const shop = box.folder('shop');
  const [agent, server] = await Promise.all([box.stdio('files', { cwd: shop }), box.serve()]);
  const write = (name) =>
    agent.invoke('write_file', { content: 'line\n'.repeat(500), path: `${shop}/${name}` });
  const { runId } = await write('first.md');
  await server.approve(runId, { remember: 'always' });
  await agent.wait(runId);
  expect((await write('notes.md')).status).toBe('success');
  await expect.poll(async () => (await server.api('/audit?search=notes.md')).body.rows.length).toBe(1);

  const [row] = (await box.json('audit', '--search', 'notes.md')).rows;
  expect(row).toMatchObject({
    project: shop,
    approver: 'approver token',
    rule: expect.stringContaining('files/write_file'),
  });
  expect(Object.entries(row.arguments)).toEqual([
    ['path', `${shop}/notes.md`],
    ['content', `${'line\n'.repeat(80)}… [2100 more characters]`],
  ]);
  expect((await box.run('tasks', '--search', 'first.md')).stdout).toMatch(/task_.*first\.md · line/);
  expect((await box.json('tasks', '--search', 'notes.md')).tasks).toEqual([]);
});

test('an agent is not shown recorded arguments', async () => {
  const server = await mailSandbox().serve();
  const agent = await server.connect('mail');
  const { runId } = await agent.invoke('send', MAIL);
  const replies = [
    await agent.invoke('gatehouse.tasks'),
    await agent.invoke('gatehouse.cancel', { task: runId }),
  ];
  expect((await server.api('/tasks?search=ada@')).body.tasks).toMatchObject([{ id: runId, arguments: MAIL }]);
  expect(JSON.stringify(replies)).toContain(runId);
  expect(JSON.stringify(replies)).not.toContain(MAIL.to);
});

test('"audit": { "arguments": false } leaves them out', async () => {
  const server = await mailSandbox({ audit: { arguments: false } }).serve();
  const agent = await server.connect('mail');
  await agent.invoke('echo', { value: 'private' });
  await agent.invoke('absent', { value: 'private' });
  await server.api(`/tasks/${(await agent.invoke('send', MAIL)).runId}/cancel`, {});
  const kept = [...(await server.api('/audit')).body.rows, ...(await server.api('/tasks')).body.tasks];
  expect(kept.map((row) => row.arguments)).toEqual(Array(5).fill(null));
});

test("a denied call to a stopped server hides what its schema marks, and the config's secrets", async () => {
  const safe = {
    command: process.execPath,
    args: [fixture('marking-server.mjs')],
    env: { API_KEY: 'from-the-config' },
  };
  const box = sandbox({ mcpServers: { safe }, rules: { 'safe/unlock': 'deny' } });
  const first = await box.stdio('safe');
  await first.discover();
  await first.client.close();
  await box.run('call', 'safe', 'unlock', '--params', '{"word":"hunter","note":"use from-the-config"}');
  expect((await box.json('audit')).rows).toMatchObject([
    { outcome: 'DENIED', arguments: { word: '[redacted]', note: 'use [redacted]' } },
  ]);
});
