import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ALICE, BOB, decide, resultOf } from '../../support/host.js';
import { allow, deny, outcomeOf, ruledHost, treeOf } from '../../support/rules.js';

const N = { n: { equals: 1 } };
const clause = (then) => ({ when: N, then });

test.for([
  [{ 'demo/free': allow(N), '*': 'deny' }, 'free', 'deny'],
  [{ 'demo/free': [clause('ask-another'), allow(N), deny(N)] }, 'free', 'deny'],
  [{ 'demo/fr*': 'allow', 'demo/*': 'ask' }, 'free', 'allow'],
  [{ 'demo/*': allow(N), '*/*': 'ask' }, 'free', 'allow'],
  [{ 'demo/free': [{ then: 'ask' }, allow(N)] }, 'free', 'allow'],
  [{ 'demo/*': allow(N), 'demo/free': 'ask' }, 'free', 'ask'],
  [{ 'demo/*': allow(N), '*/fr*': 'ask' }, 'free', 'ask'],
  [{ '*/fr*': 'allow', 'demo/*': 'ask' }, 'free', 'ask'],
  [{ 'demo/free': allow(N), '*': clause('ask') }, 'free', 'ask'],
  [{ 'demo/free': 'allow', '*': { project: '/shop', then: 'ask' } }, 'free', 'ask'],
  [{ '*': { project: '/SHOP', then: 'deny' } }, 'free', 'deny'],
  [{ '*': { project: '/sho', then: 'deny' } }, 'free', 'allow'],
  [{ 'demo/gated': { project: '/SHOP', then: 'allow' } }, 'gated', 'ask'],
  [{ 'demo/gated': { project: '/shop', then: 'allow' } }, 'gated', 'allow'],
  [{ 'demo/gate*': allow(N) }, 'gated', 'ask'],
  [{ 'demo/gated': allow(N) }, 'gated', 'allow'],
])('under %j, a call of %s gets %s', async ([rules, id, decision]) => {
  expect(await ruledHost(rules, { project: '/shop/web' }).judge(id, { n: 1 })).toBe(decision);
});

test('a call that names the home asks, whatever allows it', async () => {
  const top = treeOf(['my home', 'shop'], { 'shop/link': '../my home' });
  const root = `${top}/my home`;
  const { judge } = ruledHost({ 'demo/free': 'allow' }, { root, project: `${top}/shop` });
  const paths = [
    root,
    `${top}/MY HOME/a`,
    '../my home/a',
    'link',
    `${top}/shop/link/new/a`,
    `${top}/a\nb/../my home/a`,
  ];
  const commands = [
    `cat "${root}/a"`,
    'cat ../my\\ ho"me"/a',
    'true\ncat link/a',
    `true ${'a '.repeat(5000)}>link/a`,
    'a --to=link/a',
  ];
  const payloads = [
    ...paths.map((path) => ({ path })),
    ...commands.map((command) => ({ command })),
    { a: [{ b: `file://${root}` }] },
  ];
  for (const payload of payloads) expect(await judge('free', payload), JSON.stringify(payload)).toBe('ask');
  for (const payload of [
    { path: `${root}-2/a` },
    { path: `${root}/${ALICE}/demo/a` },
    { message: 'Mention link/a' },
  ])
    expect(await judge('free', payload), JSON.stringify(payload)).toBe('allow');
});

test.for([
  ['secrets', 'DENIED'],
  ['home', 'STALE_PLAN'],
  ['delicate', 'STALE_PLAN'],
  ['other', undefined],
])('an approved call whose link leads to %s by now ends with %s', async ([target, code]) => {
  const top = treeOf(['plain', 'other', 'secrets', 'delicate', 'home'], { link: 'plain' });
  const within = (name, then) => ({ when: { path: { inside: `${top}/${name}` } }, then });
  const rules = { 'demo/gated': [within('secrets', 'deny'), within('delicate', 'ask')] };
  const { host, call, runs } = ruledHost(rules, { root: `${top}/home` });
  const { runId } = await call('gated', { path: `${top}/link/a` });
  rmSync(`${top}/link`);
  symlinkSync(target, `${top}/link`);
  await decide(host, runId);
  expect([(await resultOf(host, runId)).error?.code, runs.length]).toEqual([code, code ? 0 : 1]);
});

test('a call that was reviewed as naming the home runs once it is approved', async () => {
  const { host, call, root } = ruledHost({});
  const { runId } = await call('free', { path: `${root}/a` });
  await decide(host, runId);
  expect(outcomeOf(await resultOf(host, runId))).toBe('allow');
});

const AFTER = { 'demo/free': { after: ['demo/browse', 'demo/gated'], then: 'ask' } };

test('"after" lasts for an hour, in one account, and the review names the earlier call', async () => {
  const { host, world, call, judge } = ruledHost(AFTER);
  expect(await judge('free')).toBe('allow');
  await call('browse');
  const { reason } = await host.approvals.get((await call('free')).runId);
  expect(reason.after).toMatchObject({ appId: 'demo', capabilityId: 'browse' });
  world.scope = BOB;
  expect(await judge('free')).toBe('allow');
  Object.assign(world, { scope: ALICE, skew: 55 * 60_000 });
  expect(await judge('free')).toBe('ask');
  world.skew = 61 * 60_000;
  expect(await judge('free')).toBe('allow');
});

test('a gated call counts for "after" once it runs, and not while it waits', async () => {
  const { host, call } = ruledHost(AFTER);
  const { runId } = await call('gated');
  expect(outcomeOf(await call('free'))).toBe('allow');
  await decide(host, runId);
  await resultOf(host, runId);
  expect(outcomeOf(await call('free'))).toBe('ask');
});

test('an approved call is denied if what it must not follow has run since its review', async () => {
  const { host, call } = ruledHost({ 'demo/gated': { after: 'demo/browse', then: 'deny' } });
  const { runId } = await call('gated');
  await call('browse');
  await decide(host, runId);
  expect(outcomeOf(await resultOf(host, runId))).toBe('deny');
});

test('"after" sees a run of a host that lacks the rule', async () => {
  const watching = ruledHost(AFTER);
  const other = ruledHost({}, { root: watching.root });
  await Promise.all([watching.judge('free'), other.host.open()]);
  await other.call('browse');
  expect(await watching.judge('free')).toBe('ask');
});
