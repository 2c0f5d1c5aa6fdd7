import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { ALICE, appOf, BOB, counting, decide, embeddedHost, gate, resultOf } from '../../../support/host.js';
import { query } from '../../../support/store.js';
import { SLOW } from '../../../support/tags.js';

function hostWith(extra, options) {
  const runs = [];
  const embedded = embeddedHost(options);
  embedded.host.add(appOf({ go: counting(runs, extra) }));
  return { ...embedded, runs };
}

describe('policy', () => {
  test.for([
    { gated: false, rules: {}, expected: 'allow' },
    { gated: false, rules: { 'demo/*': 'ask' }, expected: 'ask' },
    { gated: false, rules: { 'demo/*': 'ask', 'demo/g*': 'allow' }, expected: 'allow' },
    { gated: false, rules: { 'demo/g*': 'allow', 'demo/*o': 'ask' }, expected: 'ask' },
    { gated: false, rules: { 'demo/go': 'allow', '*': 'deny' }, expected: 'deny' },
    { gated: false, rules: { 'd.mo/go': 'deny', 'demo/go*o': 'deny', 'demo/g': 'deny' }, expected: 'allow' },
    { gated: true, rules: {}, mode: 'full', expected: 'ask' },
    { gated: true, rules: { 'demo/go*': 'allow' }, expected: 'ask' },
    { gated: true, rules: { 'demo/go': 'allow' }, expected: 'allow' },
  ])('gated: $gated, $rules gives $expected', async ({ gated, rules, mode, expected }) => {
    const { host, runs } = hostWith({ requiresConfirmation: gated }, { rules, mode });
    expect((await host.capabilities('demo'))[0].permission).toBe(expected);
    expect((await host.call('demo', 'go')).status).toBe(
      { allow: 'success', ask: 'needs-approval', deny: 'error' }[expected],
    );
    expect(runs).toHaveLength(expected === 'allow' ? 1 : 0);
  });
});

test('a missing id names no task, though there are some', async () => {
  const { host } = hostWith({ requiresConfirmation: true });
  const { runId } = await host.call('demo', 'go');
  for (const use of [() => host.getTask('demo'), () => host.approvals.get(), () => host.tasks.cancel()])
    await expect(use()).rejects.toMatchObject({ code: 'INVALID_TASK' });
  expect((await host.getTask('demo', runId)).status).toBe('needs-approval');
});

test('one requestId is one run, and refuses other parameters', async () => {
  const { host, runs } = hostWith();
  const send = (n) => host.call('demo', 'go', { n }, { requestId: 'r1' });
  const replies = await Promise.all([send(1), send(1), send(1)]);
  expect([...replies, await send(1)]).toEqual(Array(4).fill(replies[0]));
  expect((await send(2)).error).toMatchObject({ code: 'INVALID_PARAMETERS', disposition: 'not_dispatched' });
  expect(runs).toEqual([{ n: 1 }]);
});

test('a repeated call gets the uncollected reply once, and is then a new request that shows the earlier run', async () => {
  const { host, runs } = hostWith({ requiresConfirmation: true });
  const { runId } = await host.call('demo', 'go');
  await decide(host, runId);
  await host.approvals.outcome(runId, { ms: 20_000 });
  expect(await host.call('demo', 'go')).toMatchObject({ status: 'success', runId });
  const again = await host.call('demo', 'go');
  expect((await host.approvals.get(again.runId)).earlier).toMatchObject({
    taskId: runId,
    outcome: 'success',
  });
  expect(runs).toHaveLength(1);
});

test('an uncollected reply is not handed to the same call after ten minutes', async () => {
  const { host, world } = hostWith({ requiresConfirmation: true });
  const { runId } = await host.call('demo', 'go');
  await decide(host, runId, 'deny');
  world.skew = 601_000;
  expect((await host.call('demo', 'go')).status).toBe('needs-approval');
});

test('a request expires after an hour', async () => {
  const { host, world, runs } = hostWith({ requiresConfirmation: true });
  const { runId } = await host.call('demo', 'go');
  const { digest } = await host.approvals.get(runId);
  world.skew = 3_601_000;
  await expect(
    host.approvals.decide(runId, { decision: 'approve', digest, approver: 'test' }),
  ).rejects.toThrow('EXPIRED');
  expect((await resultOf(host, runId)).error).toMatchObject({
    code: 'EXPIRED',
    disposition: 'not_dispatched',
  });
  expect(runs).toEqual([]);
});

test('the 1,001st waiting request is refused', SLOW, async () => {
  const { host } = hostWith({ requiresConfirmation: true });
  for (let n = 0; n < 1000; n++) await host.call('demo', 'go', { n });
  expect(await host.approvals.summaries()).toHaveLength(1000);
  expect((await host.call('demo', 'go', { n: -1 })).error).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    retryable: true,
  });
});

test('a slow call becomes a task with progress, which the same call joins', async () => {
  const { opened, open } = gate();
  let runs = 0;
  const run = async (_payload, { progress }) => {
    runs++;
    progress({ completed: 1, total: 4 });
    await opened;
    return { text: 'At last.' };
  };
  const { host } = hostWith({ run }, { timing: { holdMs: 50 } });
  const { status, runId } = await host.call('demo', 'go');
  expect(status).toBe('processing');
  await expect
    .poll(() => host.getTask('demo', runId))
    .toMatchObject({ status: 'running', progress: { completed: 1, total: 4 } });
  expect(await host.call('demo', 'go')).toMatchObject({ status: 'processing', runId });
  open();
  expect((await resultOf(host, runId)).text).toBe('At last.');
  expect(runs).toBe(1);
});

test('a quick call stores no task, only an audit row', async () => {
  const { host, root } = hostWith();
  await host.call('demo', 'go', { n: 424242 }, { client: 'tester' });
  await host.call('demo', 'gone');
  await expect(host.invoke('demo', 'go n')).rejects.toThrow('key=value');
  expect(await host.listTasks('demo')).toEqual([]);
  await host.close();
  expect(query(root, 'select outcome, rule, client from audit')).toEqual([
    { outcome: 'success', rule: 'mode manual', client: 'tester' },
    { outcome: 'UNKNOWN_CAPABILITY', rule: null, client: null },
    { outcome: 'INVALID_PARAMETERS', rule: null, client: null },
  ]);
});

test('cancelling from another host aborts a running call, whose outcome is then unknown', async () => {
  const stopped = gate();
  const run = async (_payload, { signal }) => {
    await once(signal, 'abort');
    stopped.open();
    throw new Error('Stopped.');
  };
  const { host, root } = hostWith({ run, requiresTask: true }, { timing: { holdMs: 0 } });
  const { runId } = await host.call('demo', 'go');
  const other = hostWith({}, { root });
  expect((await other.host.call('demo', 'gatehouse.cancel', { task: runId })).data).toEqual({
    status: 'cancelled',
  });
  await stopped.opened;
  await host.close();
  expect((await resultOf(other.host, runId)).error).toMatchObject({
    code: 'CANCELLED',
    disposition: 'unknown_after_dispatch',
  });
});

test('a caller that goes away stops a plain call, but not a stored one', async () => {
  for (const requiresTask of [false, true]) {
    const started = gate();
    const finish = gate();
    let seen = null;
    const run = async (_payload, { signal }) => {
      seen = signal;
      started.open();
      await finish.opened;
    };
    const caller = new AbortController();
    const reply = hostWith({ run, requiresTask }).host.call('demo', 'go', {}, { signal: caller.signal });
    await started.opened;
    caller.abort();
    expect(seen.aborted).toBe(!requiresTask);
    finish.open();
    await reply;
  }
});

test('a passed deadline is OUTCOME_UNKNOWN, until a late result replaces it', async () => {
  const { opened, open } = gate();
  const { host } = hostWith(
    { requiresTask: true, run: () => opened.then(() => ({ text: 'Late.' })) },
    { timing: { deadlineMs: 50 } },
  );
  const { error, runId } = await host.call('demo', 'go');
  expect(error).toEqual({ code: 'OUTCOME_UNKNOWN', disposition: 'unknown_after_dispatch', retryable: false });
  open();
  await expect.poll(() => resultOf(host, runId)).toMatchObject({ status: 'success', text: 'Late.' });
});

describe('an account that changes', () => {
  test('before dispatch means that nothing ran', async () => {
    const { host, world, runs } = hostWith({ prepare: () => Object.assign(world, { scope: BOB }) && {} });
    expect((await host.call('demo', 'go')).error).toMatchObject({
      code: 'SESSION_CHANGED',
      disposition: 'not_dispatched',
    });
    expect(runs).toEqual([]);
  });

  test('during the run means an unknown outcome, and the result stays with the first account', async () => {
    const run = () => Object.assign(world, { scope: BOB }) && { text: 'For Alice.' };
    const { host, world } = hostWith({ requiresTask: true, run });
    await expect(host.invoke('demo', 'go')).rejects.toMatchObject({
      code: 'SESSION_CHANGED',
      disposition: 'unknown_after_dispatch',
    });
    expect(await host.listTasks('demo')).toEqual([]);
    world.scope = ALICE;
    expect(await host.listTasks('demo')).toMatchObject([{ status: 'completed' }]);
  });

  test('to none needs a login', async () => {
    const { host, world } = hostWith();
    world.scope = undefined;
    await expect(host.invoke('demo', 'go')).rejects.toMatchObject({ code: 'LOGIN_REQUIRED' });
  });
});

test('asking and cancelling hides no earlier run, and no waiting request', async () => {
  const { host } = hostWith({ requiresConfirmation: true });
  const { runId: ran } = await host.call('demo', 'go');
  await decide(host, ran);
  await resultOf(host, ran);
  const { runId: waiting } = await host.call('demo', 'go', {}, { requestId: 'a' });
  const { runId: withdrawn } = await host.call('demo', 'go', {}, { requestId: 'b' });
  await host.call('demo', 'gatehouse.cancel', { task: withdrawn });
  expect((await host.approvals.list()).map(({ id }) => id)).toEqual([waiting]);
  await host.call('demo', 'gatehouse.cancel', { task: waiting });
  const { runId } = await host.call('demo', 'go');
  expect((await host.approvals.get(runId)).earlier).toMatchObject({ taskId: ran, outcome: 'success' });
});

test('waiting payloads are limited to 64 MiB in all', async () => {
  const { host } = hostWith({
    requiresConfirmation: true,
    prepare: ({ n }) => ({ n, text: 'x'.repeat(25 << 20) }),
  });
  const replies = [];
  for (const n of [1, 2, 3]) replies.push(await host.call('demo', 'go', { n }));
  expect(replies.map(({ status, error }) => error?.code ?? status)).toEqual([
    'needs-approval',
    'needs-approval',
    'LIMIT_EXCEEDED',
  ]);
});

test('a call that is cancelled while it is prepared does not run', async () => {
  const caller = new AbortController();
  const prepare = (payload, { signal }) => {
    const aborted = once(signal, 'abort');
    caller.abort();
    return aborted.then(() => payload);
  };
  const { host, runs } = hostWith({ requiresTask: true, prepare });
  expect((await host.call('demo', 'go', {}, { signal: caller.signal })).error).toMatchObject({
    code: 'CANCELLED',
    disposition: 'not_dispatched',
  });
  expect(runs).toEqual([]);
});

test('a shutdown aborts a plain call that outlasts the drain, and leaves a record of it', async () => {
  const started = gate();
  const run = (_payload, { signal }) => {
    started.open();
    return once(signal, 'abort').then(() => Promise.reject(new Error('Stopped.')));
  };
  const { host, root } = hostWith({ run });
  host.call('demo', 'go');
  await started.opened;
  await host.close();
  expect(query(root, 'select outcome from tasks')).toEqual([{ outcome: 'OUTCOME_UNKNOWN' }]);
});

test("an app's own status and stray keys are passed on, and not taken for the task's", async () => {
  const { host } = hostWith({ requiresTask: true, run: () => ({ status: 'processing', sum: 3 }) });
  expect(await host.call('demo', 'go')).toEqual({
    appId: 'demo',
    status: 'processing',
    text: 'Done.',
    data: { sum: 3 },
  });
});
