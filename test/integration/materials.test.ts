import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';

const FILES = { 'brief.pdf': 'brief', 'old/brief copy.pdf': 'brief', 'art/logo.png': 'logo' };
const onLinux = process.platform === 'linux';
const sha256 = (content) => createHash('sha256').update(content).digest('hex');

function workspace(files = FILES, roots = ['./work']) {
  const box = sandbox({ apps: ['images', { use: 'materials', values: { roots } }] });
  for (const [name, content] of Object.entries(files)) box.write(`work/in/${name}`, content);
  const tree = (folder) =>
    Object.fromEntries(
      readdirSync(box.path(folder), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name))
        .map((path) => [relative(box.path(folder), path), readFileSync(path, 'utf8')]),
    );
  return { ...box, tree, list: (folder) => readdirSync(box.path(folder)).sort() };
}

async function served(files, roots) {
  const box = workspace(files, roots);
  const server = await box.serve();
  const agent = await server.connect('materials');
  const scan = async (options = {}) => (await agent.invoke('scan', { folder: 'in', ...options })).data;
  const ask = ({ plan, revision }, destination) => agent.invoke('deliver', { plan, revision, destination });
  const approve = async ({ runId }) => {
    await server.approve(runId);
    return agent.wait(runId);
  };
  const show = async ({ plan }, list = 'files') => (await agent.invoke('show', { plan, list })).data[list];
  return { box, server, agent, scan, ask, approve, show };
}

test.for([
  { line: '1.x', transport: 'stdio' },
  { line: '2.x', transport: 'http' },
])(
  'a folder is delivered after approval, and an image rendered ($line client, $transport)',
  async (connection) => {
    const box = workspace();
    const server = connection.transport === 'http' && (await box.serve());
    const connect = (app) => (server ? server.connect(app, connection) : box.connect(app, connection));
    const [agent, images] = await Promise.all([connect('materials'), connect('images')]);
    const { data } = await agent.invoke('scan', { folder: '~/work/in', prefix: 'acme-' });
    expect(data).toMatchObject({ revision: 1, files: 2, bytes: 9, duplicates: { skipped: 1 } });

    const asked = await agent.invoke('deliver', { plan: data.plan, revision: 1, destination: 'out' });
    expect(asked.status).toBe('needs-approval');
    expect(box.list('work')).toEqual(['in']);
    expect((await box.approve(asked.runId)).stdout).toContain(sha256('logo'));
    expect(await agent.wait(asked.runId)).toMatchObject({
      status: 'success',
      data: { destination: box.path('work/out') },
    });

    const { 'manifest.json': manifest, ...delivered } = box.tree('work/out');
    expect(delivered).toEqual({ 'documents/acme-brief.pdf': 'brief', 'images/acme-logo.png': 'logo' });
    expect(JSON.parse(manifest).files).toEqual([
      { path: 'images/acme-logo.png', source: 'art/logo.png', bytes: 4, sha256: sha256('logo') },
      { path: 'documents/acme-brief.pdf', source: 'brief.pdf', bytes: 5, sha256: sha256('brief') },
    ]);
    expect(box.tree('work/in')).toEqual(FILES);
    expect(box.list('work')).toEqual(['in', 'out']);

    const svg =
      '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><rect width="8" height="8"/></svg>';
    const { content } = await images.result('render', { svg });
    expect(content.find(({ type }) => type === 'image').data.length).toBeGreaterThan(50);
  },
);

test('no path leads outside the roots, and a refusal tells nothing of what is there', async () => {
  const { box, agent, scan, ask } = await served(FILES, ['./work', './more']);
  box.write('work-private/secret.txt', 'secret');
  box.write('more/in/a.txt', 'a');
  box.write('more/only/a.txt', 'a');
  symlinkSync(box.path('work-private'), box.path('work/live'));
  symlinkSync(box.path('absent'), box.path('work/dangling'));
  symlinkSync(box.path('more/only'), box.path('work/across'));
  const plan = await scan({ folder: 'only' });
  expect(plan.folder).toBe(box.path('more/only'));
  expect((await scan({ folder: 'across' })).folder).toBe(plan.folder);

  const texts = new Set();
  for (const path of [
    '../work-private',
    '~/work-private',
    '~/absent',
    '~/work/live',
    '~/work/live/new',
    '~/work/live/secret.txt/x',
    '~/work/dangling',
    '~/work/in/../..',
  ]) {
    for (const reply of [await agent.invoke('scan', { folder: path }), await ask(plan, path)]) {
      expect(reply.error.code, path).toBe('PERMISSION_REQUIRED');
      texts.add(reply.text);
    }
  }
  expect([...texts]).toEqual([expect.stringMatching(/mcp\.config\.json.*"roots"/)]);
  expect((await agent.invoke('scan', { folder: 'in' })).text).toContain('ambiguous');
  expect((await agent.invoke('scan', { folder: '~/work/none' })).text).toContain('no folder');
  expect((await ask(plan, '~/work/in')).text).toContain('never overwrites');
  expect((await ask(plan, '~/work/in/brief.pdf/out')).text).toContain('cannot be created');
  for (const prefix of ['../', 'a/b', 'a\\b', '.']) {
    expect((await agent.invoke('scan', { folder: 'only', prefix })).error.code).toBe('INVALID_PARAMETERS');
  }
  expect((await agent.invoke('show', { plan: '../../x' })).error.code).toBe('INVALID_PARAMETERS');
});

test('without roots, the refusal says how to add one', async () => {
  const reply = await sandbox({ apps: ['materials'] }).json('call', 'materials', 'scan', 'folder=.');
  expect(reply.text).toMatch(/has no roots.*mcp\.config\.json/);
});

test("the gateway's home and earlier deliveries stay out of a scan", async () => {
  const { box, agent, scan, ask, approve, show } = await served(FILES, ['.']);
  const plan = await scan({ folder: '.' });
  expect(await show(plan, 'skipped')).toEqual([{ path: 'gatehouse-home', reason: 'gateway-home' }]);
  expect((await agent.invoke('scan', { folder: box.home })).text).toContain("gateway's own folder");
  expect((await ask(plan, join(box.home, 'out'))).text).toContain("gateway's own folder");

  expect((await approve(await ask(plan))).data.destination).toBe(plan.destination);
  expect(await scan({ folder: '.' })).toMatchObject({
    files: plan.files,
    skipped: { 'earlier-delivery': { examples: [relative(box.dir, plan.destination)] } },
  });
});

test.runIf(onLinux)('odd entries are skipped by name, and no two delivered names collide', async () => {
  const long = `${'é'.repeat(125)}.txt`;
  const names = [
    'A.txt',
    'a.txt',
    'a (2).txt',
    'e\u0301.txt',
    '\u00e9.txt',
    'Manifest.json',
    'Docs/x',
    'docs/x',
    'DOCS',
    long,
  ];
  const hidden = { '.DS_Store': '', '.git/HEAD': '', 'Thumbs.db': '' };
  const { box, scan, ask, approve, show } = await served({
    ...Object.fromEntries(names.map((name) => [name, name])),
    ...hidden,
  });
  symlinkSync(box.write('secret.txt', 'secret'), box.path('work/in/link.txt'));
  execFileSync('mkfifo', [box.path('work/in/pipe')]);
  mkdirSync(box.path('work/in/void'));
  writeFileSync(Buffer.concat([Buffer.from(box.path('work/in/bad')), Buffer.of(0xff)]), 'bad');
  chmodSync(box.path('work/in/A.txt'), 0o700);
  utimesSync(box.path('work/in/A.txt'), 1e9, 1e9);

  const plan = await scan({ groupBy: 'layout' });
  expect(Object.fromEntries((await show(plan, 'skipped')).map(({ path, reason }) => [path, reason]))).toEqual(
    {
      '.DS_Store': 'hidden',
      '.git': 'hidden',
      'Thumbs.db': 'hidden',
      'bad\ufffd': 'name-not-utf8',
      'link.txt': 'link',
      pipe: 'special-file',
      void: 'empty-folder',
    },
  );
  await approve(await ask(plan, 'new/deep/out'));
  expect(box.tree('work/new/deep/out')).toEqual({
    'A.txt': 'A.txt',
    'a (2).txt': 'a (2).txt',
    'a (3).txt': 'a.txt',
    'e\u0301.txt': 'e\u0301.txt',
    '\u00e9 (2).txt': '\u00e9.txt',
    'Manifest (2).json': 'Manifest.json',
    'Docs/x': 'Docs/x',
    'docs (2)/x': 'docs/x',
    'DOCS (3)': 'DOCS',
    [long]: long,
    'manifest.json': expect.stringContaining('gatehouse-materials/1'),
  });
  expect(statSync(box.path('work/new/deep/out/A.txt'))).toMatchObject({ mode: 0o100700, mtimeMs: 1e12 });

  await approve(await ask(await scan({ prefix: 'a-long-prefix-' }), 'prefixed'));
  expect(box.tree('work/prefixed')[`documents/a-long-prefix-${'é'.repeat(118)}.txt`]).toBe(long);
});

test('what cannot be read is reported, and what cannot be written is not delivered', async ({ skip }) => {
  const { box, scan, ask, approve } = await served({ ...FILES, 'locked.txt': 'x' });
  chmodSync(box.path('work/in/locked.txt'), 0);
  const opened = await readFile(box.path('work/in/locked.txt')).catch(() => undefined);
  skip(opened !== undefined, 'this user can read any file');
  mkdirSync(box.path('work/closed'), { mode: 0o500 });
  const plan = await scan();
  expect(plan.skipped).toEqual({ unreadable: { count: 1, examples: ['locked.txt'] } });
  expect((await approve(await ask(plan, 'closed/out'))).text).toContain('EACCES, so nothing was delivered');
  expect(box.list('work/closed')).toEqual([]);
});

test('update changes options, picks files and reads the folder again', async () => {
  const { box, agent, ask, show } = await served({
    ...FILES,
    'old/keep.txt': 'keep',
    'x.TMP': 'x',
    '.env': 'env',
  });
  const blocked = await agent.invoke('scan', { folder: 'in', requiredExtensions: ['.PDF', 'xlsx'] });
  expect(blocked).toMatchObject({ status: 'needs-input', data: { missingExtensions: ['xlsx'] } });
  expect((await ask(blocked.data)).text).toMatch(/blocked.*Missing: xlsx/);
  expect(await show(blocked.data, 'duplicates')).toEqual([
    { path: 'old/brief copy.pdf', sameAs: 'brief.pdf' },
  ]);

  const { plan } = blocked.data;
  box.write('work/in/costs.xlsx', 'costs');
  expect(
    await agent.invoke('update', {
      plan,
      revision: 1,
      groupBy: 'layout',
      exclude: ['old', '**/*.tmp', 'typo'],
      include: ['old/keep.txt', '.env'],
    }),
  ).toMatchObject({
    status: 'success',
    data: { revision: 2, changes: { added: 2, changed: 0, removed: 2 }, unmatchedPatterns: ['typo'] },
  });
  expect((await show({ plan })).map(({ to }) => to)).toEqual([
    '.env',
    'art/logo.png',
    'brief.pdf',
    'costs.xlsx',
    'old/keep.txt',
  ]);

  await agent.invoke('update', { plan, revision: 2, include: ['old'], duplicates: 'keep' });
  expect((await agent.invoke('show', { plan, offset: 4, limit: 1 })).data).toEqual({
    plan,
    revision: 3,
    total: 6,
    nextOffset: 5,
    files: [{ from: 'old/brief copy.pdf', to: 'old/brief copy.pdf', bytes: 5 }],
  });
  expect((await agent.invoke('update', { plan, revision: 3, exclude: ['*'] })).status).toBe('needs-input');
});

test('a plan outlives its process, and of two updates at once one wins', async () => {
  const box = workspace();
  const { plan } = (await box.json('call', 'materials', 'scan', 'folder=in')).data;
  const agents = await Promise.all([box.stdio('materials'), box.stdio('materials')]);
  for (let revision = 1; revision <= 10; revision++) {
    const replies = await Promise.all(
      agents.map((agent, n) => agent.invoke('update', { plan, revision, prefix: `${n}-` })),
    );
    const outcomes = replies.map(({ status, error }) => error?.code ?? status);
    expect(outcomes.toSorted()).toEqual(['STALE_PLAN', 'success']);
    expect((await agents[0].invoke('show', { plan })).data.options.prefix).toBe(
      `${outcomes.indexOf('success')}-`,
    );
  }
});

test('whatever changes after the review, the plan is stale and nothing is delivered', async () => {
  const { box, agent, scan, ask, approve } = await served();
  const source = (name) => box.path(`work/in/${name}`);
  const swapForLink = (name) => {
    const moved = box.path(`moved-${sha256(name)}`);
    renameSync(source(name), moved);
    symlinkSync(moved, source(name));
  };
  const changes = {
    plan: ({ plan }) => agent.invoke('update', { plan, revision: 1, prefix: 'x' }),
    'content of the same size': () => writeFileSync(source('brief.pdf'), 'BRIEF'),
    'skipped duplicate': () => writeFileSync(source('old/brief copy.pdf'), 'other'),
    removal: () => rmSync(source('brief.pdf')),
    'file to link': () => swapForLink('brief.pdf'),
    'folder to link': () => swapForLink('art'),
    'file to FIFO': () => {
      rmSync(source('brief.pdf'));
      execFileSync('mkfifo', [source('brief.pdf')]);
    },
  };
  for (const [name, change] of Object.entries(changes)) {
    rmSync(source(''), { recursive: true });
    for (const [file, content] of Object.entries(FILES)) box.write(`work/in/${file}`, content);
    const plan = await scan();
    const asked = await ask(plan, 'out');
    await change(plan);
    expect((await ask(plan, 'elsewhere')).error, name).toMatchObject({
      code: 'STALE_PLAN',
      disposition: 'not_dispatched',
    });
    expect((await approve(asked)).error.code, name).toBe('STALE_PLAN');
    expect(box.list('work'), name).toEqual(['in']);
  }
});

test('a destination that is taken or redirected after the review gets nothing', async () => {
  const { box, scan, ask, approve } = await served();
  const plan = await scan();
  const [taken, redirected, free] = [
    await ask(plan, 'out'),
    await ask(plan, 'via/out'),
    await ask(plan, 'free'),
  ];
  box.write('work/out/mine.txt', 'mine');
  mkdirSync(box.path('outside'));
  symlinkSync(box.path('outside'), box.path('work/via'));
  utimesSync(box.path('work/in/brief.pdf'), 1e9, 1e9);
  expect((await ask(plan, 'free')).runId).toBe(free.runId);
  expect((await approve(taken)).error.code).toBe('STALE_PLAN');
  expect((await approve(redirected)).error.code).toBe('STALE_PLAN');
  expect((await approve(free)).status).toBe('success');
  expect([box.tree('work/out'), box.list('outside')]).toEqual([{ 'mine.txt': 'mine' }, []]);
});

test.runIf(onLinux)('a large file takes little memory, and a cancelled delivery leaves nothing', async () => {
  const { box, server, agent, scan, ask } = await served();
  const peakMiB = () =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.child.pid}/status`, 'utf8'))[1]) / 1024;
  await scan();
  const before = peakMiB();
  truncateSync(box.write('work/in/film.mov', ''), 300 * 2 ** 20);
  const { runId } = await ask(await scan(), 'out');
  await server.approve(runId);
  await expect.poll(() => box.list('work'), { interval: 5 }).toContain(`incomplete-delivery-${runId}`);
  await agent.invoke('gatehouse.cancel', { task: runId });
  await expect.poll(() => box.list('work')).toEqual(['in']);
  expect((await agent.wait(runId)).error.code).toBe('CANCELLED');
  expect(peakMiB() - before).toBeLessThan(100);
});

test('10,000 files show progress and get short replies, and too many are refused unread', SLOW, async () => {
  const { box, server, agent, ask } = await served({});
  for (let n = 0; n < 10_000; n++) box.write(`work/in/${n % 100}/${Math.floor(n / 100)}.txt`, `file ${n}`);
  const seen = { scan: [], deliver: [], refused: [] };
  const watch = (step) => ({ onprogress: ({ total }) => seen[step].push(total) });
  const scanned = await agent.invoke('scan', { folder: 'in' }, {}, watch('scan'));
  const asked = await ask(scanned.data, 'out');
  const waited = agent.invoke('gatehouse.task', { task: asked.runId, wait: 45 }, {}, watch('deliver'));
  await server.approve(asked.runId);
  const delivered = await waited;
  expect(delivered.data.files).toBe(10_000);
  expect(box.list('work/out/documents')).toHaveLength(10_000);
  expect([seen.scan[1], seen.deliver[1]]).toEqual([10_000, 10_000]);
  for (const reply of [scanned, asked, delivered]) expect(JSON.stringify(reply).length).toBeLessThan(1000);

  for (let n = 0; n <= 10_000; n++) linkSync(box.path('work/in/0/0.txt'), box.path(`work/in/1/more-${n}`));
  const refused = await agent.invoke('scan', { folder: 'in' }, {}, watch('refused'));
  expect(refused).toMatchObject({
    error: { code: 'LIMIT_EXCEEDED' },
    text: expect.stringContaining('20,000'),
  });
  expect(seen.refused).toEqual([]);
});
