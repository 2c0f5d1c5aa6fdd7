import { describe, expect, test } from 'vitest';
import { capability, registrationOf } from '../../../support/contract.js';
import { ALICE, appOf, BOB, counting, decide, embeddedHost, resultOf } from '../../../support/host.js';

async function approvedCall() {
  const runs = [];
  const { host, world, root } = embeddedHost();
  host.add(
    appOf({
      pay: counting(runs, { requiresConfirmation: true }),
      other: counting(runs, { requiresConfirmation: true }),
    }),
  );
  const { runId, revision } = await host.invoke('demo', 'pay n=5');
  const target = { appId: 'demo', capabilityId: 'pay', taskId: runId, revision, payload: { n: 5 } };
  return { host, world, root, runs, target, ticket: await host.approve(target) };
}

const refusal = { code: 'INVALID_APPROVAL', disposition: 'not_dispatched' };

test('a ticket runs its call once, however many spend it at a time', async () => {
  const { host, runs, target, ticket } = await approvedCall();
  const attempts = await Promise.allSettled(
    Array.from({ length: 20 }, () => host.executeApproved(target, ticket)),
  );
  expect(attempts.filter(({ status }) => status === 'fulfilled').map(({ value }) => value.text)).toEqual([
    'Run 1.',
  ]);
  await expect(host.executeApproved(target, ticket)).rejects.toMatchObject(refusal);
  await expect(host.approve(target)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  expect(runs).toEqual([{ n: 5 }]);
});

test('a ticket fits no other payload, revision, capability, task or account', async () => {
  const { host, world, runs, target, ticket } = await approvedCall();
  for (const change of [
    { payload: { n: 6 } },
    { revision: 2 },
    { capabilityId: 'other' },
    { taskId: 'task_other' },
  ]) {
    await expect(host.executeApproved({ ...target, ...change }, ticket)).rejects.toMatchObject(refusal);
  }
  await expect(host.executeApproved(target, 'guess')).rejects.toMatchObject(refusal);
  world.scope = BOB;
  await expect(host.executeApproved(target, ticket)).rejects.toMatchObject(refusal);
  expect(await host.listTasks('demo')).toEqual([]);
  expect(runs).toEqual([]);
  world.scope = ALICE;
  expect((await host.executeApproved(target, ticket)).status).toBe('success');
});

test('a ticket is good at 59 s', async () => {
  const { host, world, target, ticket } = await approvedCall();
  world.skew = 59_000;
  expect((await host.executeApproved(target, ticket)).status).toBe('success');
});

test.for([
  { how: 'is 61 s old', spoil: ({ world }) => Object.assign(world, { skew: 61_000 }) },
  { how: 'is revoked, even without await', spoil: ({ host }) => host.approvals.revoke() },
])('a ticket that $how runs nothing, and the task waits at a new revision', async ({ spoil }) => {
  const call = await approvedCall();
  const { host, runs, target, ticket } = call;
  spoil(call);
  await expect(host.executeApproved(target, ticket)).rejects.toMatchObject(refusal);
  expect(await host.getTask('demo', target.taskId)).toMatchObject({ status: 'needs-approval', revision: 2 });
  await expect(host.approve(target)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  expect(runs).toEqual([]);
  const again = { ...target, revision: 2 };
  expect((await host.executeApproved(again, await host.approve(again))).text).toBe('Run 1.');
});

test('an approved call that is cancelled does not run', async () => {
  const { host, runs, target, ticket } = await approvedCall();
  await host.call('demo', 'gatehouse.cancel', { task: target.taskId });
  await expect(host.executeApproved(target, ticket)).rejects.toMatchObject(refusal);
  expect(runs).toEqual([]);
});

test.for([
  { what: 'a deny rule', options: { rules: { 'demo/*': 'deny' } }, change: {}, code: 'DENIED' },
  { what: 'a changed definition', options: {}, change: { description: 'Pays twice.' }, code: 'STALE_PLAN' },
])('$what stops a call that waited across a restart', async ({ options, change, code }) => {
  const runs = [];
  const first = embeddedHost();
  first.host.add(appOf({ pay: counting(runs, { requiresConfirmation: true }) }));
  const { runId } = await first.host.call('demo', 'pay');
  await first.host.close();

  const { host } = embeddedHost({ root: first.root, ...options });
  host.add(appOf({ pay: counting(runs, { requiresConfirmation: true, ...change }) }));
  await decide(host, runId);
  expect((await resultOf(host, runId)).error).toMatchObject({ code, disposition: 'not_dispatched' });
  expect(runs).toEqual([]);
});

describe('a provider that keeps its own tasks', () => {
  function keeper() {
    const deliver = capability('deliver', { task: { type: 'string' } }, { requiresConfirmation: true });
    const { host } = embeddedHost({
      registrations: [registrationOf([deliver, capability('show', { task: { type: 'string' } })])],
    });
    const task = {
      id: 'plan',
      appId: 'demo',
      appVersion: '0.1.0',
      contractVersion: 1,
      title: 'Plan',
      revision: 3,
      status: 'needs-approval',
      updatedAt: new Date().toISOString(),
      artifacts: [],
    };
    const kept = { task, list: [task], executed: [] };
    host.register('demo', {
      invoke: async (input) => ({ appId: 'demo', status: 'needs-input', text: input }),
      listTasks: async () => kept.list,
      getTask: async () => kept.task,
      async executeApproved(target) {
        kept.executed.push(target);
        return { appId: 'demo', status: 'success', text: 'Delivered.' };
      },
    });
    const target = {
      appId: 'demo',
      capabilityId: 'deliver',
      taskId: 'plan',
      revision: 3,
      payload: { task: 'plan' },
    };
    return { host, kept, target };
  }

  test('is approved at its own revision, by ticket or from the inbox', async () => {
    const { host, kept, target } = keeper();
    await expect(host.approve({ ...target, revision: 2 })).rejects.toMatchObject({ code: 'STALE_PLAN' });
    await expect(host.approve({ ...target, capabilityId: 'show' })).rejects.toMatchObject({
      code: 'INVALID_APPROVAL',
    });
    expect((await host.executeApproved(target, await host.approve(target))).text).toBe('Delivered.');

    const { runId } = await host.invoke('demo', 'deliver task=plan');
    expect(kept.executed).toEqual([target]);
    await decide(host, runId);
    expect((await resultOf(host, runId)).text).toBe('Delivered.');
    expect(kept.executed).toEqual([target, target]);
  });

  test('runs nothing if its task moved on after the review', async () => {
    const { host, kept, target } = keeper();
    const ticket = await host.approve(target);
    kept.task = { ...kept.task, revision: 4 };
    await expect(host.executeApproved(target, ticket)).rejects.toMatchObject({
      code: 'STALE_PLAN',
      disposition: 'not_dispatched',
    });
    expect(kept.executed).toEqual([]);
  });

  test('has the format, owner and id of its tasks checked', async () => {
    const { host, kept } = keeper();
    const { task } = kept;
    expect(await host.listTasks('demo')).toEqual([task]);
    expect(await resultOf(host, 'plan')).toMatchObject({
      status: 'needs-approval',
      runId: 'plan',
      revision: 3,
    });
    for (const change of [{ appId: 'other' }, { revision: 0 }, { id: 'another' }]) {
      kept.task = { ...task, ...change };
      await expect(host.getTask('demo', 'plan')).rejects.toMatchObject({ code: 'INVALID_TASK' });
    }
    kept.list = [task, task];
    await expect(host.listTasks('demo')).rejects.toMatchObject({ code: 'INVALID_TASK' });
  });

  test('may ask a person which task they mean, and is gone once unregistered', async () => {
    const { host } = keeper();
    expect(await host.invoke('demo', 'show')).toMatchObject({ status: 'needs-input' });
    expect(await host.invoke('demo', 'please deliver it')).toBeUndefined();
    await host.unregister('demo');
    await expect(host.invoke('demo', 'show')).rejects.toMatchObject({ code: 'APP_UNAVAILABLE' });
    await expect(host.invoke('nothing', 'show')).rejects.toMatchObject({ code: 'UNKNOWN_APP' });
  });
});
