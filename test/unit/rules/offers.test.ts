import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { narrowRuleInWords } from '../../../src/bridge/rule-text.js';
import { appOf, counting, decide, embeddedHost } from '../../support/host.js';
import { scratchFolder } from '../../support/sandbox.js';

/** Takes the narrow offer for a call, if there is one. `asks` then says whether the call, with these changes, still asks. */
async function takingTheOffer(payload) {
  const { host } = embeddedHost();
  host.add(appOf({ go: counting([], { input: z.looseObject({}), requiresConfirmation: true }) }));
  const { runId } = await host.call('demo', 'go', payload);
  const { narrowRule } = await host.approvals.get(runId);
  if (!narrowRule) return {};
  await decide(host, runId, 'approve', { remember: narrowRule.choice });
  return {
    words: narrowRuleInWords('go', narrowRule.clause),
    asks: async (changes) =>
      (await host.call('demo', 'go', { ...payload, ...changes })).status === 'needs-approval',
  };
}

const EDIT = { oldText: 'a', newText: 'b' };

test.for([
  [
    { path: '/srv/a/1', content: 'a', limit: 1 },
    'go inside /srv/a',
    { path: '/srv/a/2', content: 'b', limit: 9 },
    { path: '/srv/b' },
  ],
  [
    { path: '/srv/a/1', edits: [EDIT] },
    'go inside /srv/a',
    { edits: [EDIT, EDIT] },
    { edits: [{ ...EDIT, path: '/etc/x' }] },
  ],
  [
    { path: '/srv/a/1', dryRun: true },
    'go inside /srv/a with dryRun true',
    { path: '/srv/a/2' },
    { dryRun: false },
  ],
  [
    { path: '/srv/a/1', pattern: '*.tmp' },
    'go inside /srv/a with pattern "*.tmp"',
    { path: '/srv/a/2' },
    { pattern: '**' },
  ],
  [
    { from: '/srv/a/1', into: '/srv/b/1' },
    'go with from inside /srv/a, into inside /srv/b',
    { from: '/srv/a/2' },
    { from: '/srv/b/2' },
  ],
  [
    { sql: 'select 1', database: 1 },
    'go for queries that only read with database 1',
    { sql: 'select 2' },
    { database: 2 },
  ],
  [
    { to: 'ada@corp.example', amount: 5 },
    'go to addresses at corp.example with amount 5',
    { to: 'bo@corp.example' },
    { amount: 50_000 },
  ],
  [
    { command: 'rm -r build', workdir: '/srv/a' },
    '`rm -r build` with workdir "/srv/a"',
    { command: 'rm  -r build' },
    { workdir: '/srv/a/src' },
  ],
])('the offer for %j allows what its words say, and no more', async ([payload, said, alike, beyond]) => {
  const { words, asks } = await takingTheOffer(payload);
  expect([words, await asks(alike), await asks(beyond)]).toEqual([said, false, true]);
});

test.for([
  { userId: 'ada@corp.example', message: { to: ['bo@corp.example'] } },
  { url: 'https://example.com/', password: 'hunter2' },
  { url: 'https://example.com/', headers: { Authorization: 'Basic hunter2' } },
  { command: 'login --password hunter2' },
  { command: 'a | b', workdir: '/srv/a' },
])('nothing narrow is offered for %j', async (payload) => {
  expect(await takingTheOffer(payload)).toEqual({});
});

test('the offer for a folder is that folder, and not the one that holds it', async () => {
  const folder = `${scratchFolder()}/a`;
  mkdirSync(folder);
  expect((await takingTheOffer({ path: folder })).words).toBe(`go inside ${folder}`);
});
