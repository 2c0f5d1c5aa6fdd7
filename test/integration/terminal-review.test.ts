import { chmodSync, existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CART, TAX_EDIT } from '../support/edits.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';
import { official } from '../support/upstreams.js';

const ESCAPE = '\u001b';
const COLOUR_TERMINAL = { TERM: 'xterm-256color' };
const filesSandbox = (config = {}) =>
  sandbox({ mcpServers: { files: official('filesystem', '~') }, ...config }, COLOUR_TERMINAL);

test('an edit is a diff, in colour unless NO_COLOR is set, and `v` gives the exact payload', async () => {
  const box = filesSandbox();
  const payload = { edits: [TAX_EDIT], path: box.write('cart.ts', CART) };
  const agent = await box.stdio('files');
  const { runId } = await agent.invoke('edit_file', payload);
  const coloured = box.terminal('approve', runId);
  await coloured.see('Approve?');
  expect(coloured.output.stdout).toContain(`${ESCAPE}[7m7${ESCAPE}[27m`);

  box.env.NO_COLOR = '1';
  const plain = box.terminal('approve', runId);
  await plain.see('+ │   const tax = sum * 0.⟪7⟫9;');
  await plain.see('Approve?');
  plain.type('v');
  await plain.see('Approve?');
  expect(JSON.parse(/waiting: v\s+(\{.*\n\})/s.exec(plain.output.stdout)[1])).toEqual(payload);
  expect(box.read('cart.ts')).toBe(CART);
  plain.type('y');
  expect((await plain.exited).stdout).not.toContain(ESCAPE);
  expect(box.read('cart.ts')).toBe(TAX_EDIT.newText);
});

test('the terminal gets one line of a result, and the caller all of it', async () => {
  const box = filesSandbox({ rules: { 'files/*': 'ask' } });
  const path = box.write('long.txt', `The start\n${'more\n'.repeat(500)}The end`);
  const agent = await box.stdio('files');
  const { runId } = await agent.invoke('read_text_file', { path });
  const { code, stdout } = await box.approve(runId);
  expect([code, stdout.split('Approved.')[1].trim()]).toEqual([
    0,
    expect.stringMatching(/^Done\. .*The start more .{1,200}…$/),
  ]);
  expect(JSON.stringify(await agent.wait(runId))).toContain('The end');
});

test('a form in the client shows the diff without colour codes', async () => {
  const box = filesSandbox({ approvals: { inClient: true } });
  box.env.FORCE_COLOR = '1';
  const shown = [];
  const agent = await box.stdio('files', {
    capabilities: { elicitation: { form: {} } },
    setUp: (client) =>
      client.setRequestHandler(
        'elicitation/create',
        ({ params }) => shown.push(params.message) && { action: 'decline' },
      ),
  });
  await agent.invoke('edit_file', { path: box.write('cart.ts', CART), edits: [TAX_EDIT] });
  expect(shown).toEqual([expect.stringContaining('0.⟪7⟫9')]);
  expect(shown[0]).not.toContain(ESCAPE);
});

test('a waiting `approve` has the call held and no browser opened, until it ends', async () => {
  const box = mailSandbox();
  box.env.BROWSER = box.write('browser', '#!/bin/sh\necho "$1" >> "$HOME/opened"\n');
  chmodSync(box.env.BROWSER, 0o755);
  const agent = await box.stdio('mail');
  const terminal = box.terminal('approve');
  await terminal.see('Waiting for requests');
  const call = agent.invoke('send', MAIL);
  await terminal.see('Approve?');
  await expect.poll(agent.stderr).toContain('waits for your approval');
  terminal.type('y');
  expect([(await call).status, box.outbox()]).toEqual(['success', [MAIL]]);
  terminal.child.stdin.write('\u0003');
  await terminal.exited;
  expect(existsSync(box.path('opened'))).toBe(false);

  expect((await agent.invoke('send', { to: 'bo' })).status).toBe('needs-approval');
  await expect.poll(() => existsSync(box.path('opened'))).toBe(true);
});

test('an `approve` that is killed stops counting as an open console', SLOW, async () => {
  const box = mailSandbox();
  const agent = await box.stdio('mail');
  const killSelf = box.write('kill.cjs', `process.on('SIGINT', () => process.kill(process.pid, 'SIGKILL'));`);
  box.env.NODE_OPTIONS = `--require ${killSelf}`;
  const terminal = box.terminal('approve');
  await terminal.see('Waiting for requests');
  terminal.child.stdin.write('\u0003');
  await terminal.exited;
  const open = () =>
    box
      .query(`select until from claims where name like '%/open/%'`)
      .filter(({ until }) => Number(until) > Date.now());
  expect(open()).toHaveLength(1);
  await expect.poll(open, { timeout: 30_000 }).toEqual([]);
  expect((await agent.invoke('send', MAIL)).status).toBe('needs-approval');
});
