import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { FILES, officialServer } from '../support/client-files.js';
import { sandbox } from '../support/sandbox.js';

const KEY = { GATEHOUSE_SECRET_KEY: 'a-key-for-tests-only' };
const MEMORY = officialServer('memory');

async function troubles(box) {
  const { code, stdout } = await box.run('doctor', '--json');
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  const found = checks.filter(({ status }) => status !== 'ok');
  return {
    ok,
    lines: found.map(({ status, subject, message, mend }) => `${status} ${subject}: ${message} > ${mend}`),
  };
}

test('a sound installation passes', async () => {
  const box = sandbox({ mcpServers: { memory: MEMORY }, rules: { 'memory/read_graph': 'allow' } }, KEY);
  await box.run('connect', 'cursor');
  const { code, stdout } = await box.run('doctor');
  expect(code).toBe(0);
  expect(stdout).toMatch(/^ok +app memory: answers \(capabilities: \d+\)$/m);
  expect(stdout).toMatch(/^ok +client cursor: /m);
  expect(stdout).not.toMatch(/^(?:failed|warning)/m);
});

test('a config that does not exist is not said to', async () => {
  const box = sandbox({}, KEY);
  delete box.env.GATEHOUSE_CONFIG;
  const { stdout } = await box.run('doctor');
  expect(stdout).toMatch(/^ok +config: the defaults, as there is no /m);
  expect(stdout).toMatch(/^ok +rules: none in the config$/m);
});

test('each fault is named with its remedy', async () => {
  const box = sandbox(
    {
      apps: [],
      mcpServers: { memory: MEMORY, dead: { command: 'no-such-program' } },
      rules: { 'memory/delet_*': 'deny' },
      images: { provider: 'openai', model: 'm', apiKey: '${IMAGE_KEY}' },
    },
    KEY,
  );
  const stale = { command: box.path('old/node'), args: [box.path('old/cli.js'), 'stdio', 'memory'] };
  box.write(FILES.cursor, {
    mcpServers: { 'gatehouse-memory': stale, notes: MEMORY, other: { command: 'x' } },
  });
  box.write(FILES.codex, '\n[oops');
  const { ok, lines } = await troubles(box);
  expect(ok).toBe(false);
  expect(lines).toEqual(
    [
      /^failed keys: .*IMAGE_KEY is not set/,
      /^failed rules: .*"memory\/delet_\*".* > Correct it/,
      /^failed app dead: .*no-such-program.* > Correct its entry/s,
      /^failed client cursor: .*old\/node, which is not there. > Run: gatehouse connect cursor memory$/,
      /^failed client cursor: "notes" .* goes around the gate of memory. > Run "gatehouse setup"/,
      /^warning client cursor: "other" .* is not gated/,
      /^failed client codex: .*config.toml:2: /,
    ].map((line) => expect.stringMatching(line)),
  );
});

test('a broken config or store is a finding, not a crash', async () => {
  expect((await troubles(sandbox({ rulez: {} }, KEY))).lines).toEqual([
    expect.stringMatching(/^failed config: .*mcp.config.json:2: rulez/),
  ]);
  const box = sandbox({}, KEY);
  box.write('gatehouse-home/gatehouse.db', 'This is no database. '.repeat(100));
  expect((await troubles(box)).lines).toEqual([expect.stringMatching(/^failed store: .*move it away/)]);
});

// Only on Linux can a test take the keyring away.
test.runIf(process.platform === 'linux')('a missing keyring fails only when a login needs it', async () => {
  const box = sandbox({ apps: [] });
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.path('no-bus')}`;
  expect(await troubles(box)).toEqual({ ok: true, lines: [expect.stringMatching(/^warning keys: /)] });

  const server = createServer((_request, response) => response.writeHead(401).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  box.write('mcp.config.json', { apps: [], mcpServers: { remote: { url } } });
  expect((await troubles(box)).lines).toEqual([
    expect.stringMatching(/^failed keys: .*GATEHOUSE_SECRET_KEY.*log in to remote/s),
    expect.stringMatching(/^failed app remote: .* > Run: .* login remote/),
  ]);
});
