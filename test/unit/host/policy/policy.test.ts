import { expect, test } from 'vitest';
import { Policy } from '../../../../src/host/policy/index.js';
import { RecentRuns } from '../../../../src/store/index.js';
import { PREPARED, SCOPE, scratchStore, TARGET } from '../../../support/gate.js';

function decider() {
  const store = scratchStore();
  return (rules, { mode = 'manual', risk = 'foreign', id = 'send' } = {}) =>
    new Policy(
      { rules, mode, protectedPaths: { places: [], endings: [] } },
      store,
      new RecentRuns(store, Date.now),
      Date.now,
    ).decide({
      scope: SCOPE,
      caller: { id: 'agent' },
      target: { ...TARGET, capability: { declaration: { id }, risk } },
      payload: PREPARED.payload,
    });
}

test.for([
  ['a deny beats any allow', { '*': 'deny', 'mail/send': 'allow' }, 'deny', '*'],
  ['a deny beats a second person', { '*': 'deny', 'mail/send': 'ask-another' }, 'deny', '*'],
  ['a second person beats any allow', { '*': 'ask-another', 'mail/send': 'allow' }, 'ask', '*'],
  ['a narrower allow beats an ask', { 'mail/*': 'ask', 'mail/send': 'allow' }, 'allow', 'mail/send'],
  ['a narrower ask beats an allow', { 'mail/*': 'allow', 'mail/send': 'ask' }, 'ask', 'mail/send'],
  ['an ask beats an allow that only overlaps it', { 'mail/*': 'allow', '*/send': 'ask' }, 'ask', '*/send'],
  ['an allow must beat every ask', { '*': 'ask', 'mail/*': 'allow', '*/s*': 'ask' }, 'ask', '*/s*'],
  ["another app's rule counts for nothing", { 'mailer/*': 'allow', 'mai/*': 'deny' }, 'ask', 'mode manual'],
])('%s, in either order', async ([, rules, permission, rule]) => {
  const decide = decider();
  for (const written of [rules, Object.fromEntries(Object.entries(rules).reverse())])
    expect(await decide(written)).toMatchObject({ permission, rule });
});

test.for([
  ['plain', 'allow allow allow'],
  ['claims-read-only', 'ask allow allow'],
  ['paid', 'ask allow allow'],
  ['foreign', 'ask ask allow'],
  ['confirm', 'ask ask ask'],
  ['grant', 'ask ask ask'],
])(
  'without a rule, a %s capability gets "%s" in the modes manual, auto and full',
  async ([risk, expected]) => {
    const decide = decider();
    const decisions = await Promise.all(['manual', 'auto', 'full'].map((mode) => decide({}, { mode, risk })));
    expect(decisions.map(({ permission }) => permission).join(' ')).toBe(expected);
  },
);

test('an ask rule holds in the full mode', async () => {
  expect(await decider()({ 'mail/*': 'ask' }, { mode: 'full', risk: 'plain' })).toMatchObject({
    permission: 'ask',
    reason: { by: 'rules', patterns: ['mail/*'] },
  });
});

test('a list of resources asks only if a rule names it', async () => {
  const decide = decider();
  const list = { risk: 'passive', id: 'resources/list' };
  expect((await decide({ 'mail/*': 'ask' }, list)).permission).toBe('allow');
  expect((await decide({ 'mail/resources/*': 'ask' }, list)).permission).toBe('ask');
});
