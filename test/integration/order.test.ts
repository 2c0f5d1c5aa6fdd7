import { expect, test } from 'vitest';
import { approveBatch, deployment, inTurn, stepSandbox } from '../support/callers.js';
import { appOf, counting, decide, embeddedHost, gate, resultOf } from '../support/host.js';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { builtFixture } from '../support/sandbox.js';
import { onPostgres } from '../support/store.js';
import { linesOf } from '../support/upstreams.js';

const stepOf = (appId, taskId) => ({ taskId, appId, capabilityId: 'step' });

test('twenty batches of eight edits to one file lose none, and keep their order', async () => {
  const { box, server, servers, window } = await deployment();
  const agent = await window();
  for (let batch = 0; batch < 20; batch++) {
    const path = box.write('root/list', 'END');
    const lines = Array.from({ length: 8 }, (_, index) => `edit ${batch}.${index}\n`);
    const asked = [];
    for (const line of lines) {
      asked.push(
        agent.ask('files', 'edit_file', { path, edits: [{ oldText: 'END', newText: `${line}END` }] }),
      );
      if (onPostgres()) await asked.at(-1); // HTTP requests that overlap have no order
    }
    const ids = await Promise.all(asked);
    expect(await approveBatch(servers, await server.waiting())).toEqual(Array(8).fill(200));
    for (const id of ids) expect((await agent.wait('files', id)).status).toBe('success');
    expect(box.read('root/list')).toBe(`${lines.join('')}END`);
  }
}, 180_000);

test("a caller's approved calls run in the order asked, across apps, and hold up no other call", async () => {
  const { box, server, window, approve } = await deployment();
  const [agent, other] = await Promise.all([window('2.x'), window('2.x')]);
  const ids = [
    await agent.ask('one', 'step', { name: 'a', held: true }),
    await agent.ask('two', 'step', { name: 'b' }),
    await agent.ask('one', 'step', { name: 'c' }),
    await agent.ask('two', 'step', { name: 'd' }),
  ];
  expect((await server.waiting()).map(({ id }) => id)).toEqual(ids);
  await approve(...ids.toSpliced(1, 3, ids[3], ids[2], ids[1]));
  await box.started('a');

  const foreign = await other.ask('two', 'step', { name: 'foreign' });
  await approve(foreign);
  await other.wait('two', foreign);
  await agent.call('two', 'look', { name: 'allowed' });
  box.release('a');
  expect((await agent.wait('two', ids[3])).status).toBe('success');
  expect(box.steps()).toEqual([
    'start a',
    ...inTurn('foreign', 'allowed'),
    'end a',
    ...inTurn('b', 'c', 'd'),
  ]);
});

test('commands in one folder run in the order asked, though each is a process of its own', async () => {
  const { box, server, approve } = await deployment();
  const commands = [];
  for (const parameters of [{ name: 'a', held: true }, { name: 'b' }]) {
    const words = ['call', 'one', 'step', '--params', JSON.stringify(parameters), '--wait'];
    commands.push(box.startIn(box.folder('shop'), ...words));
    await expect.poll(server.waiting).toHaveLength(commands.length);
  }
  await approve(...(await server.waiting()).map(({ id }) => id));
  await box.started('a');
  await box.callIn(box.folder('shop'), 'one', 'look', 'name=meanwhile');
  box.release('a');
  for (const { exited } of commands) expect((await exited).code).toBe(0);
  expect(box.steps()).toEqual(['start a', ...inTurn('meanwhile'), 'end a', ...inTurn('b')]);
});

test.for([
  { outcome: 'failure', code: 'PROVIDER_ERROR' },
  { outcome: 'crash', code: 'OUTCOME_UNKNOWN' },
  { outcome: 'cancel', code: 'CANCELLED' },
])(
  'a delete does not follow a copy that ends in $code, until it is approved again',
  async ({ outcome, code }) => {
    const { box, server, servers, window, approve } = await deployment();
    const [agent, other] = await Promise.all([window(), window()]);
    const copy = await agent.ask('one', 'step', { name: 'copy', held: true, outcome });
    const remove = await agent.ask('two', 'step', { name: 'delete' });
    const undecided = await agent.ask('two', 'step', { name: 'report' });
    await other.ask('two', 'step', { name: 'foreign' });
    const reviewed = await server.waiting();
    await approve(copy, remove);
    await box.started('copy');
    // Over replicas this is the fourth call, so it reaches the one that does not run the copy.
    if (outcome === 'cancel') await agent.call('one', 'gatehouse.cancel', { task: copy });
    else box.release('copy');
    expect((await agent.wait('one', copy)).error.code).toBe(code);
    if (outcome === 'cancel') await expect.poll(box.steps).toContain('abort copy');

    const waitsAgain = { reason: 'earlier-failed', earlier: stepOf('one', copy) };
    const waiting = await server.waiting();
    expect(waiting).toMatchObject([
      { id: remove, revision: 2, waitsAgain },
      { id: undecided, revision: 2, waitsAgain },
      { revision: 1, digest: reviewed[3].digest },
    ]);
    expect(waiting[2].waitsAgain).toBeUndefined();
    expect(await approveBatch(servers, reviewed.slice(1, 3))).toEqual([409, 409]);
    expect(await box.review(remove)).toMatch(/waits again/i);
    expect(box.steps()).not.toContain('start delete');

    await approve(remove, undecided);
    expect((await agent.wait('two', undecided)).status).toBe('success');
    expect(box.steps().slice(-4)).toEqual(inTurn('delete', 'report'));
  },
);

test('a later call that is approved first runs first, and its review says so', async () => {
  const { box, server, window, approve } = await deployment();
  const [agent, other] = await Promise.all([window(), window()]);
  const foreign = await other.ask('one', 'step', { name: 'foreign' });
  const first = await agent.ask('one', 'step', { name: 'first' });
  const second = await agent.ask('two', 'step', { name: 'second', held: true });
  expect((await server.waiting()).map(({ overtakes = [] }) => overtakes)).toEqual([
    [],
    [],
    [stepOf('one', first)],
  ]);
  expect(await box.review(second)).toMatch(/runs before/i);

  await approve(second);
  await box.started('second');
  await approve(first, foreign);
  await other.wait('one', foreign);
  box.release('second');
  expect((await agent.wait('one', first)).status).toBe('success');
  expect(box.steps()).toEqual(['start second', ...inTurn('foreign'), 'end second', ...inTurn('first')]);
});

test('denying or cancelling an undecided request affects no other', async () => {
  const { box, server, servers, window, approve } = await deployment();
  const agent = await window();
  const ids = [];
  for (const name of ['running', 'denied', 'cancelled', 'approved', 'undecided'])
    ids.push(await agent.ask('one', 'step', { name, held: name === 'running' }));
  const [running, denied, cancelled, approved, undecided] = ids;
  const reviewed = await server.request(undecided);
  await approve(running, approved);
  await server.approve(denied, { decision: 'deny' });
  await agent.call('one', 'gatehouse.cancel', { task: cancelled });
  expect(await approveBatch(servers, [reviewed])).toEqual([200]);
  box.release('running');
  expect((await agent.wait('one', undecided)).status).toBe('success');
  expect(box.steps()).toEqual(inTurn('running', 'approved', 'undecided'));
});

test('a call whose settings changed since its review waits again, and so do those behind it', async () => {
  const { box, server, window, approve } = await deployment(stepSandbox({ apps: [builtFixture('mail')] }));
  const saveOutbox = (name) => box.json('config', 'mail', `outbox=${box.path(name)}`);
  await saveOutbox('reviewed');
  const agent = await window();
  const first = await agent.ask('one', 'step', { name: 'first', held: true });
  const mail = await agent.ask('mail', 'send', { to: 'ada@example.com' });
  const last = await agent.ask('one', 'step', { name: 'last' });
  await saveOutbox('changed');
  await approve(first, mail, last);
  box.release('first');
  await expect.poll(server.waiting).toMatchObject([
    { id: mail, waitsAgain: { reason: 'settings-changed' } },
    { id: last, waitsAgain: { reason: 'earlier-waits', earlier: { taskId: mail, appId: 'mail' } } },
  ]);
  expect([linesOf(box, 'changed'), box.steps()]).toEqual([[], inTurn('first')]);

  await approve(mail, last);
  expect((await agent.wait('one', last)).status).toBe('success');
  expect([linesOf(box, 'reviewed').length, linesOf(box, 'changed').length]).toEqual([0, 1]);
});

test('images are generated side by side, and wait for no other call', async () => {
  const png = await solid().png().toBuffer();
  const answered = gate();
  const { box, provider } = await studio('openai', async () => {
    await answered.opened;
    return [200, CONTRACTS.openai.success(png)];
  });
  const { window, approve } = await deployment(box);
  const agent = await window();
  const ids = [];
  for (const prompt of ['A cat', 'A dog', 'A fox'])
    ids.push(await agent.ask('images', 'generate', { prompt }));
  await approve(...ids);
  await expect.poll(() => provider.requests).toHaveLength(3);
  answered.open();
  for (const id of ids) expect((await agent.wait('images', id)).status).toBe('success');
});

test('the order asked holds between processes whose clocks differ', async () => {
  const ahead = embeddedHost();
  const behind = embeddedHost({ root: ahead.root });
  ahead.world.skew = 5000;
  const runs = [];
  for (const { host } of [ahead, behind])
    host.add(appOf({ pay: counting(runs, { requiresConfirmation: true }) }));
  const ask = async ({ host }, n) => (await host.call('demo', 'pay', { n }, { client: 'agent' })).runId;
  const ids = [await ask(ahead, 0), await ask(behind, 1), await ask(behind, 2)];
  await decide(ahead.host, ids.shift(), 'deny');
  ids.push(await ask(behind, 3));

  const requests = await behind.host.approvals.list();
  expect(requests.map(({ id, overtakes = [] }) => [id, overtakes.map(({ taskId }) => taskId)])).toEqual(
    ids.map((id, index) => [id, ids.slice(0, index)]),
  );
  for (const id of ids) await decide(behind.host, id);
  await resultOf(behind.host, ids.at(-1));
  expect(runs).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
});

/** An embedder's first call is running, and its second is undecided. The lease outlasts any jump of the clock. */
async function behindSlowCall() {
  const { host, world } = embeddedHost({ timing: { leaseMs: 3_600_000 } });
  const [runs, started, finished] = [[], gate(), gate()];
  async function run() {
    started.open();
    await finished.opened;
    return { text: 'Copied.' };
  }
  host.add(
    appOf({
      copy: { description: 'Is slow.', requiresConfirmation: true, run },
      pay: counting(runs, { requiresConfirmation: true }),
    }),
  );
  const copy = await host.call('demo', 'copy', {}, { client: 'embedder' });
  const pay = await host.call('demo', 'pay', { n: 5 }, { client: 'embedder' });
  await decide(host, copy.runId);
  await started.opened;
  return { host, world, runs, pay, finishCopy: finished.open };
}

test("a ticket's 60 s start when its turn comes", async () => {
  const { host, world, runs, pay, finishCopy } = await behindSlowCall();
  await decide(host, pay.runId);
  world.skew = 3 * 60_000;
  expect(await host.call('demo', 'gatehouse.task', { task: pay.runId, wait: 1 })).toMatchObject({
    status: 'processing',
  });
  expect([await host.approvals.list(), runs]).toEqual([[], []]);
  finishCopy();
  expect((await resultOf(host, pay.runId)).status).toBe('success');
  expect(runs).toEqual([{ n: 5 }]);
});

test('executeApproved does not queue', async () => {
  const { host, pay, finishCopy } = await behindSlowCall();
  const { runId: taskId, revision } = pay;
  const target = { appId: 'demo', capabilityId: 'pay', taskId, revision, payload: { n: 5 } };
  expect((await host.executeApproved(target, await host.approve(target))).text).toBe('Run 1.');
  finishCopy();
});
