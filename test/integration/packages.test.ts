import { existsSync, mkdirSync, readFileSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { appResourcePackSchema, safeAppPath, validateAppPackage } from 'gatehouse-mcp';
import { describe, expect, test } from 'vitest';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import {
  archiveOf,
  declarationOf,
  FILES,
  fails,
  hashOf,
  PAINT,
  projectOf,
  STYLE,
  succeeds,
  workingVersion,
  writePackage,
  writeProject,
} from '../support/packages.js';
import { sandbox } from '../support/sandbox.js';

const MIB = 1024 * 1024;
const fileOf = (bytes = 0) => ({ bytes, sha256: hashOf('') });
const settingsOf = (version = 1, tone = { type: 'string' }, value = 'calm') => ({
  version,
  schema: { type: 'object', properties: { tone } },
  defaults: { tone: value },
});
const fromFile = (box, action, options, ...flags) =>
  box.run('app', action, writePackage(box, options), '--unsigned', ...flags);

describe('a declaration', () => {
  const adding = (files) => (declared) => Object.assign(declared.files, files);
  const inPack = (fields) => (declared) => Object.assign(declared.resourcePacks[0], fields);
  const inResource = (fields) => (declared) => Object.assign(declared.resourcePacks[0].resources[0], fields);
  const inApp = (fields) => (declared) => Object.assign(declared.app, fields);
  const many = Object.fromEntries(Array.from({ length: 255 }, (_, at) => [`${at}.txt`, fileOf()]));

  test.each([
    ['traversal', adding({ '../x': fileOf() }), /"\.\.\/x" is unsafe/],
    ['a name that objects treat apart', adding({ 'a/__proto__': fileOf() }), /is unsafe/],
    ['files that differ in case', adding({ 'Index.html': fileOf() }), /only in case/],
    ['folders that differ in case', adding({ 'Styles/x': fileOf() }), /only in case/],
    ['a second package.json', adding({ 'Package.json': fileOf() }), /own declaration/],
    ['257 files', adding(many), /256 files/],
    ['a file over 16 MiB', adding({ a: fileOf(16 * MIB + 1) }), /16 MiB/],
    ['over 32 MiB', adding({ a: fileOf(16 * MIB), b: fileOf(16 * MIB) }), /32 MiB/],
    [
      'credential slots',
      inApp({ configuration: { ...settingsOf(), credentialSlots: [{ id: 'key', label: 'Key' }] } }),
      /credential slots/,
    ],
    ['a misspelt key', inApp({ configuraton: settingsOf() }), /no other key/],
    ['a version with a "v"', inApp(declarationOf({ version: 'v1.0.0' }).app), /plainly/],
    ['an unknown binding', ({ bindings }) => Object.assign(bindings, { echo: 'shell' }), /bindings\.echo/],
    ['an unbound capability', ({ bindings }) => delete bindings.echo, /Bind the capability "echo"/],
    [
      'images without the permission',
      ({ bindings }) => Object.assign(bindings, { echo: 'images.generate' }),
      PAINT,
    ],
    ['a missing page', ({ files }) => delete files['index.html'], /UI entry/],
    ['a pack for another version', inPack({ appVersionRange: '^2.0.0' }), /is for demo \^2\.0\.0/],
    ['a pack for another app', inPack({ targetAppId: 'other' }), /is for other/],
    ['a wrong hash in a pack', inResource({ sha256: hashOf('x') }), /another SHA-256/],
    ['a missing file in a pack', inResource({ path: 'constructor' }), /no file of the package/],
  ])('is refused for %s', (_what, change, message) => {
    const declared = declarationOf();
    expect(validateAppPackage(declared)).toEqual(declared);
    change(declared);
    expect(() => validateAppPackage(declared)).toThrow(message);
  });

  test('has paths that mean one file on every system', () => {
    const unsafe = [
      '',
      '/a',
      'a//b',
      './a',
      'a/../b',
      'C:/a',
      'a\\b',
      'a.',
      'a ',
      'nul.txt',
      'a\n',
      'e\u0301',
    ];
    expect(unsafe.filter(safeAppPath)).toEqual([]);
    expect(['a', 'my styles/é.md', '海报/a.b.png', 'console.js'].every(safeAppPath)).toBe(true);
  });

  test('has packs without a repeated id or path', () => {
    const [pack] = projectOf().resourcePacks;
    const accepts = (second) =>
      appResourcePackSchema.safeParse({
        ...pack,
        resources: [pack.resources[0], { ...pack.resources[0], ...second }],
      }).success;
    expect([{ id: 'b', path: 'b' }, { path: 'b' }, { id: 'b', path: 'styles/BOLD.md' }].map(accepts)).toEqual(
      [true, false, false],
    );
  });
});

describe('packing', () => {
  test('gives the same bytes whatever the times, the zone, the editor and the litter', async () => {
    const [clean, used] = [sandbox({}, { TZ: 'UTC' }), sandbox({}, { TZ: 'Asia/Tokyo' })];
    writeProject(clean, 'app', projectOf(), { ...FILES, 'é.txt': '' });
    const project = projectOf();
    const litter = [
      '.DS_Store',
      'styles/._bold.md',
      '.env',
      '.git/HEAD',
      'index.html~',
      'Thumbs.db',
      'Icon\r',
    ];
    writeProject(used, 'app', `\ufeff// Mine\r\n${JSON.stringify(project).replace(/"sha256":"\w+",/, '')}`, {
      ...Object.fromEntries(litter.map((name) => [name, 'x'])),
      'e\u0301.txt': '',
      ...FILES,
    });
    mkdirSync(used.path('app/payload/empty'));
    utimesSync(used.path('app/payload/index.html'), 1, 1);
    const [, said] = await Promise.all([clean, used].map((box) => succeeds(box.run('app', 'pack', 'app'))));
    expect(said).toMatch(/Left out.*\.env/);
    const { sha256, files } = await used.json('app', 'check', 'demo-1.0.0.spkg');
    expect(sha256).toBe(hashOf(readFileSync(clean.path('demo-1.0.0.spkg'))));
    expect(Object.keys(files)).toEqual(['index.html', 'styles/bold.md', 'é.txt']);
  });

  test.each([
    [
      'a link',
      (box) => symlinkSync(box.write('private', 'x'), box.path('app/payload/link')),
      /payload\/link is a link/,
    ],
    [
      'a large file',
      (box) => truncateSync(box.write('app/payload/big', ''), 16 * MIB + 1),
      /payload\/big is over/,
    ],
    [
      'an unsafe name',
      (box) => box.write('app/payload/what?.png', ''),
      /sitoo-app\.json: The path "what\?\.png"/,
    ],
    ['output into the payload', () => {}, /outside payload/, 'app/payload/out.spkg'],
  ])('refuses %s', async (_what, spoil, message, out = 'out.spkg') => {
    const box = sandbox();
    writeProject(box, 'app');
    spoil(box);
    await fails(box.run('app', 'pack', 'app', '--out', out), message);
    expect(existsSync(box.path(out))).toBe(false);
  });
});

describe('an archive', () => {
  const holding = (entries) => () => archiveOf(declarationOf(), entries);
  const renamed = (from, to, entries) => () =>
    Buffer.from(holding(entries)().toString('latin1').replaceAll(from, to), 'latin1');
  const withListAt = (offset) => {
    const archive = archiveOf();
    archive.writeUInt32LE(offset, archive.length - 6);
    return archive;
  };
  const backtracking = settingsOf(1, { type: 'string', pattern: '^(a+)+$' }, `${'a'.repeat(60)}!`);

  test.each([
    ['an undeclared file', holding({ 'extra.js': '' }), /"extra\.js", which it does not declare/],
    ['traversal', holding({ '../x': '' }), /\.\.\/x/],
    [
      'a link',
      holding({ 'index.html': [FILES['index.html'], { os: 3, attrs: 0o120777 << 16 }] }),
      /is a link/,
    ],
    ['a changed file', holding({ 'index.html': '<p>Jello</p>' }), /"index\.html".*SHA-256/],
    ['a file twice', renamed('index.htmx', 'index.html', { 'index.htmx': '' }), /twice/],
    [
      'a damaged declaration',
      renamed('A demo.', 'A memo.', { 'package.json': [JSON.stringify(declarationOf()), { level: 0 }] }),
      /damaged/,
    ],
    ['a list of files that lies beyond its end', () => withListAt(0xffffff), /not a whole/],
    ['its end missing', () => archiveOf().subarray(0, -30), /not a whole/],
    [
      'defaults that never finish their check',
      () => archiveOf(declarationOf({ configuration: backtracking })),
      /too long/,
    ],
  ])('is refused with %s', async (_what, make, message) => {
    const box = sandbox();
    await fails(box.run('app', 'check', box.write('a.spkg', make())), message);
  });
});

describe('installing a file', () => {
  test('needs --unsigned, an id of its own, and consent to each new permission', async () => {
    const box = sandbox();
    await fails(box.run('app', 'install', writePackage(box)), /add --unsigned/);
    await fails(fromFile(box, 'install', { id: 'images' }), /belongs to a bundled app/);
    expect(await succeeds(fromFile(box, 'install'))).toContain('Permissions: none');

    const wantsMore = { version: '1.1.0', paints: true };
    await fails(fromFile(box, 'update', wantsMore, '--grant', 'other'), `--grant ${PAINT}`);
    for (const [answer, code] of [
      ['', 1],
      ['y', 0],
    ]) {
      const terminal = box.terminal('app', 'update', writePackage(box, wantsMore), '--unsigned');
      await terminal.see(PAINT);
      await terminal.see('[y/N]');
      terminal.type(answer);
      expect((await terminal.exited).code).toBe(code);
    }
    await succeeds(fromFile(box, 'update', { version: '1.2.0', paints: true }));
    expect(
      box
        .query("select outcome from audit where event = 'install' order by at")
        .map(({ outcome }) => outcome),
    ).toEqual(['install', 'update', 'update']);
  });

  test('reaches a running gateway, waits for its tasks, and keeps its data', async () => {
    const box = sandbox();
    const server = await box.serve();
    const configuration = settingsOf();
    await succeeds(fromFile(box, 'install', { configuration }));
    const agent = await server.connect('demo');
    expect(await workingVersion(agent)).toBe('1.0.0');
    const ask = async (method, params = {}) => {
      const { edition } = (await server.api('/apps/demo/frame', {})).body;
      return (await server.api('/apps/demo/frame/requests', { edition, method, params })).body.value;
    };
    await ask('storage.put', { key: 'draft', value: 'kept', revision: 0 });
    await ask('configuration.save', { revision: 0, values: { tone: 'loud' } });

    const next = { version: '1.1.0', configuration: settingsOf(2) };
    const reply = agent.invoke('confirm', { text: 'hi' });
    await expect.poll(server.waiting).toHaveLength(1);
    await fails(fromFile(box, 'update', next), /unfinished task/);
    await fails(box.run('app', 'uninstall', 'demo'), /unfinished task/);
    await server.approve((await server.waiting())[0].id);
    expect((await agent.wait((await reply).runId)).status).toBe('success');

    expect(await fromFile(box, 'update', next)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('saved at version 1'),
    });
    await succeeds(box.run('app', 'rollback', 'demo'));
    expect(await workingVersion(agent)).toBe('1.0.0');

    await succeeds(box.run('app', 'uninstall', 'demo'));
    const hub = await server.connect();
    expect((await hub.invoke('echo', { text: 'hi' }, { app: 'demo' })).error.code).toBe('UNKNOWN_APP');
    await succeeds(fromFile(box, 'install', { configuration }));
    expect((await ask('storage.get', { key: 'draft' })).value).toBe('kept');
    expect((await ask('configuration.get')).values).toEqual({ tone: 'loud' });
  });

  test('gives its packs to agents, and paints with them only after approval', async () => {
    const png = await solid().png().toBuffer();
    const { box, provider } = await studio('openai', () => [200, CONTRACTS.openai.success(png)]);
    await succeeds(fromFile(box, 'install', { paints: true }, '--grant', PAINT));
    const server = await box.serve();
    const agent = await server.connect('demo');
    const snapshot = { packId: 'styles', version: '2.0.0', sha256: hashOf(STYLE) };
    const [{ uri }] = (await agent.client.listResources()).resources;
    expect((await agent.client.readResource({ uri })).contents).toMatchObject([
      { uri: 'gatehouse://demo/packs/styles/bold', text: STYLE, _meta: { 'gatehouse/snapshot': snapshot } },
    ]);
    await expect(agent.client.readResource({ uri: `${uri}/more` })).rejects.toThrow(/no such resource/);
    expect((await agent.invoke('paint', { prompt: 'A cat', resources: ['styles'] })).text).toContain(
      'styles/bold',
    );

    const reply = agent.invoke('paint', { prompt: 'A cat', resources: ['styles/bold'] });
    await expect.poll(server.waiting).toHaveLength(1);
    const [request] = await server.waiting();
    expect(JSON.stringify(request)).toContain(STYLE);
    expect(provider.requests).toEqual([]);
    await server.approve(request.id);
    expect((await agent.wait((await reply).runId)).status).toBe('success');
    expect(provider.requests.map(({ json }) => json.prompt)).toEqual([`A cat\n\n${STYLE}`]);
    expect(JSON.stringify(await box.json('tasks', 'demo'))).toContain(JSON.stringify([snapshot]));
  });
});
