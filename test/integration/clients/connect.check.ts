import { expect, test } from 'vitest';
import { MAIL, mailSandbox } from '../../support/mail.js';
import { fixture, sandbox } from '../../support/sandbox.js';
import { driveCodex } from './codex.js';
import { realClient, TRANSPORTS } from './launch.js';

const CASES = TRANSPORTS.flatMap((transport) => [
  { transport, place: 'default' },
  { transport, place: 'moved' },
]);

/** Runs `connect`, and gives the real client in the same home. `variable` moves that client's folder. */
async function connected(client, program, variable, { transport, place }) {
  const box = mailSandbox();
  const moved = place === 'moved' ? { [variable]: box.path('moved') } : {};
  Object.assign(box.env, moved);
  if (transport === 'http') {
    const port = Number(new URL((await box.serve()).url).port);
    box.write('mcp.config.json', { ...JSON.parse(box.read('mcp.config.json')), http: { port } });
  }
  expect((await box.run('connect', client, ...(transport === 'http' ? ['--http'] : []))).code).toBe(0);
  return realClient(program, box.dir, moved);
}

test.for(CASES)('Claude Code accepts what connect wrote ($transport, $place)', async (connection) => {
  const claude = await connected('claude-code', 'claude', 'CLAUDE_CONFIG_DIR', connection);
  expect((await claude.run('mcp', 'list')).stdout).toMatch(/^gatehouse: .* - \S Connected$/m);
});

test.for(CASES)('Codex accepts what connect wrote ($transport, $place)', async (connection) => {
  const codex = await connected('codex', 'codex', 'CODEX_HOME', connection);
  const agent = await driveCodex(codex.start('app-server'), 'gatehouse');
  expect(await agent.invoke('send', MAIL, { app: 'mail' })).toMatchObject({ status: 'needs-approval' });
});

test('Codex passes on the variables that the config uses', async () => {
  const box = sandbox({ apps: [{ use: fixture('mail.ts'), values: { outbox: '${OUTBOX}' } }] });
  await box.run('connect', 'codex');
  const codex = realClient('codex', box.dir, { OUTBOX: box.path('outbox') });
  const agent = await driveCodex(codex.start('app-server'), 'gatehouse');
  expect(await agent.invoke('send', MAIL, { app: 'mail' })).toMatchObject({ status: 'needs-approval' });
});

test('undo keeps what Claude Code has written since setup', async () => {
  const box = sandbox();
  const claude = realClient('claude', box.dir);
  const add = (name, ...words) => claude.run('mcp', 'add', '--scope', 'user', name, '--', ...words);
  const server = (name) => `${process.cwd()}/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
  const listed = async () =>
    (await claude.run('mcp', 'list')).stdout.match(/^\w+(?=: .* Connected$)/gm).sort();
  await add('memory', process.execPath, server('memory'));
  expect((await box.run('setup', '--yes')).code).toBe(0);
  await add('files', process.execPath, server('filesystem'), box.dir);
  expect(await listed()).toEqual(['files', 'gatehouse']);
  expect((await box.run('setup', '--undo')).code).toBe(0);
  expect(await listed()).toEqual(['files', 'memory']);
});
