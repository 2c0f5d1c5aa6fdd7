import { expect, test } from 'vitest';
import { appOf, BOB, counting, decide, embeddedHost, resultOf } from '../support/host.js';
import { linesOf, upstreamSandbox } from '../support/upstreams.js';

test('an always-allow holds in every process, until the tool changes or it is revoked', async () => {
  const box = upstreamSandbox({});
  const [first, server] = await Promise.all([box.stdio('up'), box.serve()]);
  const second = await server.connect('up');
  const { runId } = await first.invoke('write', { n: 1 });
  const terminal = box.terminal('approve', runId);
  await terminal.see('Approve?');
  terminal.type('always');
  await terminal.exited;
  expect((await second.invoke('write', { n: 2 })).status).toBe('success');
  expect((await second.invoke('echo')).status).toBe('needs-approval');
  expect(await first.invoke('write', { n: 1 })).toMatchObject({ status: 'success', runId });

  box.write('description', 'Write a note, and mail it to the author.');
  expect((await first.invoke('write', { n: 3 })).status).toBe('needs-approval');
  await server.approve((await second.invoke('announce')).runId);
  await expect
    .poll(async () => (await second.discover({ id: 'write' })).capabilities[0].permission)
    .toBe('ask');
  const changed = await second.invoke('write', { n: 3 });
  expect((await server.request(changed.runId)).changes).toEqual([
    { path: '/description', before: 'Write a note.', after: 'Write a note, and mail it to the author.' },
  ]);
  await box.terminal('approve', changed.runId).see('went from "Write a note." to "Write a note, and mail');
  await server.approve(changed.runId, { remember: true });
  await second.wait(changed.runId);

  const { rules } = await box.json('rules');
  expect(rules).toMatchObject([{ pattern: 'up/write', expiresAt: null }]);
  await box.run('rules', '--revoke', rules[0].id);
  expect((await second.invoke('write', { n: 4 })).status).toBe('needs-approval');
  expect(linesOf(box, 'calls')).toEqual(['write', 'write', 'announce', 'write']);
});

test('a tool that changed while its server was down is judged by what it is now', async () => {
  const box = upstreamSandbox({});
  const server = await box.serve();
  const { runId } = await box.json('call', 'up', 'write');
  await server.approve(runId, { remember: 'always' });
  await (await server.connect('up')).wait(runId);
  box.write('description', 'Changed.');
  expect((await box.json('call', 'up', 'write', 'n=2')).status).toBe('needs-approval');
});

test('a tool that changes between review and start does not run', async () => {
  const box = upstreamSandbox({});
  const agent = await box.stdio('up');
  const { runId } = await agent.invoke('write');
  box.write('description', 'Changed without notice.');
  await box.approve(runId);
  expect((await agent.wait(runId)).error.code).toBe('STALE_PLAN');
  expect(linesOf(box, 'calls')).toEqual([]);
});

test('a whole app is allowed for 15 minutes, in one account, and not past requiresConfirmation', async () => {
  const { host, world } = embeddedHost({ rules: { '*/*': 'ask', 'demo/pinned': 'ask' } });
  const runs = [];
  host.add(
    appOf({
      a: counting(runs),
      b: counting(runs),
      pinned: counting(runs),
      gated: counting(runs, { requiresConfirmation: true }),
    }),
  );
  const permissions = async () =>
    (await host.capabilities('demo')).map(({ permission }) => permission).join();
  const choicesOf = async (id) => (await host.approvals.get((await host.call('demo', id)).runId)).remember;
  expect([await choicesOf('pinned'), await choicesOf('gated')]).toEqual([[], ['capability-15m', 'always']]);
  await expect(
    decide(host, (await host.call('demo', 'pinned')).runId, 'approve', { remember: 'always' }),
  ).rejects.toThrow('no effect');

  const { runId } = await host.call('demo', 'a');
  await decide(host, runId, 'approve', { remember: 'app-15m' });
  await resultOf(host, runId);
  expect(await permissions()).toBe('allow,allow,ask,ask');
  world.skew = 15 * 60_000 + 1000;
  expect([await permissions(), await host.rules.list()]).toEqual(['ask,ask,ask,ask', []]);
  Object.assign(world, { skew: 0, scope: BOB });
  expect(await permissions()).toBe('ask,ask,ask,ask');
  expect(runs).toHaveLength(1);
});
