import { expect, test } from 'vitest';
import { FILES, officialServer, parsed } from '../support/client-files.js';
import { sandbox } from '../support/sandbox.js';
import { playwrightServer } from '../support/upstreams.js';

const OURS = 'mcp.config.json';
const SECRETS = ['.env', 'api/.env.local', 'tls/site.key', '.ssh/config', 'id_ed25519'];

/** The names say nothing of what the servers are. */
const serversIn = (box) => ({ one: officialServer('filesystem', box.dir), two: playwrightServer() });

const permissionOf = async (box, app, id, parameters) =>
  (await box.json('rules', 'explain', app, id, '--params', JSON.stringify(parameters))).permission;

const ruleWarningsOf = async (box) =>
  (await box.json('doctor')).checks
    .filter(({ subject, status }) => subject === 'rules' && status !== 'ok')
    .map(({ message }) => message);

test('after setup reads are free, and writes, secrets and a snapshot into a file ask', async () => {
  const box = sandbox({ apps: [] });
  box.write(FILES['claude-desktop'], { mcpServers: serversIn(box) });
  const { code, stdout } = await box.run('setup', '--yes');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Allow: read_file, .*\n {2}Always ask when a call names a .env file or a key/);
  expect(stdout).toMatch(/ask when "filename" is given, which can write a file: .*browser_snapshot/);
  expect(box.read(OURS)).toContain(
    '\n    "two/browser_snapshot": { "when": { "target": "any", "depth": "any", "boxes": "any" }, "then": "allow" },\n',
  );

  const agent = await box.stdio();
  const statusOf = async (app, id, parameters) => (await agent.invoke(id, parameters, { app })).status;
  const note = box.write('note.txt', 'Hello');
  expect(await statusOf('one', 'read_text_file', { path: note })).toBe('success');
  expect(await statusOf('one', 'write_file', { path: note, content: '' })).toBe('needs-approval');
  for (const path of SECRETS.map((name) => box.write(name, 'secret')))
    expect(await statusOf('one', 'read_multiple_files', { paths: [note, path] }), path).toBe(
      'needs-approval',
    );
  expect(await statusOf('two', 'browser_snapshot', { filename: note })).toBe('needs-approval');
  expect(await permissionOf(box, 'two', 'browser_snapshot', { depth: 2 })).toBe('allow');
});

test("doctor names the bare allows of version 0.1.0, and setup mends them around the person's own text", async () => {
  const box = sandbox();
  box.write(FILES['claude-desktop'], { mcpServers: {} });
  const own = `{ /* not these */ "when": { "path": { "inside": "~/private" } },
      "then": "deny" }`;
  const before = `{
  "apps": [],
  "mcpServers": ${JSON.stringify(serversIn(box))},
  "rules": {
    // from setup
    "one/read_text_file": "allow",
    "two/browser_snapshot": "allow", // often used
    "two/browser_find": { "then": "allow" },
    "one/*": ${own}
  }
}`;
  box.write(OURS, before);
  expect(await ruleWarningsOf(box)).toEqual([
    'A bare allow lets these read .env files and keys unasked: "one/read_text_file".',
    'A bare allow lets these write a file unasked: "two/browser_snapshot" (filename).',
  ]);

  expect((await box.run('setup', '--yes')).code).toBe(0);
  const mended = box.read(OURS);
  for (const kept of ['// from setup', '"allow" }, // often used', own]) expect(mended).toContain(kept);
  expect(Object.keys(parsed(box, OURS).rules)).toHaveLength(4);
  expect(
    await Promise.all([
      permissionOf(box, 'one', 'read_text_file', { path: box.path('.env') }),
      permissionOf(box, 'two', 'browser_snapshot', { filename: 'a.md' }),
      ruleWarningsOf(box),
    ]),
  ).toEqual(['ask', 'ask', []]);

  await box.run('setup', '--yes');
  expect(box.read(OURS)).toBe(mended);
  await box.run('setup', '--undo');
  expect(box.read(OURS)).toBe(before);
});

test('in auto mode, where a read-only claim is enough, a snapshot into a file asks too', async () => {
  const box = sandbox({ apps: [], approvals: { mode: 'auto' } });
  box.write(FILES['claude-desktop'], { mcpServers: { two: playwrightServer() } });
  await box.run('import', '--yes');
  const calls = [{}, { filename: 'a.md' }].map((one) => permissionOf(box, 'two', 'browser_snapshot', one));
  expect(await Promise.all(calls)).toEqual(['allow', 'ask']);
});

test("a client's limit on a whole server is added beside the clause for secrets", async () => {
  const box = sandbox({ apps: [] });
  box.write(FILES['claude-code'], { mcpServers: { one: serversIn(box).one } });
  await box.run('import', '--yes');
  const forSecrets = parsed(box, OURS).rules['one/*'];
  box.write('.claude/settings.json', { permissions: { ask: ['mcp__one'] } });
  await box.run('import', '--yes');
  expect(parsed(box, OURS).rules['one/*']).toEqual([forSecrets, { then: 'ask' }]);
  expect(await permissionOf(box, 'one', 'read_text_file', { path: box.path('a.txt') })).toBe('ask');
});
