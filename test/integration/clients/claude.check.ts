import { expect, test } from 'vitest';
import { mailSandbox } from '../../support/mail.js';
import { AGENT_TOKEN } from '../../support/sandbox.js';
import { realClient, stdioEntry } from './launch.js';

const CONNECTED = /^mail: .* - \S Connected$/m;

async function listAfterAdding(...entry) {
  const claude = realClient('claude');
  await claude.run('mcp', 'add', 'mail', ...entry);
  return (await claude.run('mcp', 'list')).stdout;
}

async function listOverHttp(token) {
  const { url } = await mailSandbox().serve();
  const header = `Authorization: Bearer ${token}`;
  return listAfterAdding(`${url}/apps/mail/mcp`, '--transport', 'http', '--header', header);
}

test('Claude Code connects over stdio', async () => {
  const { command, args, env } = stdioEntry(mailSandbox(), 'mail');
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  expect(await listAfterAdding('--env', ...variables, '--', command, ...args)).toMatch(CONNECTED);
});

test('Claude Code connects over HTTP', async () => {
  expect(await listOverHttp(AGENT_TOKEN)).toMatch(CONNECTED);
});

test('Claude Code does not connect with a wrong token', async () => {
  const list = await listOverHttp('a-wrong-token');
  expect(list).toMatch(/^mail: /m);
  expect(list).not.toMatch(CONNECTED);
});
