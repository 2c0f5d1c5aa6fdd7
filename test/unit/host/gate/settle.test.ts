import { expect, test } from 'vitest';
import { adopt, endTasksAfterRestore, readTask } from '../../../../src/host/gate/index.js';
import { APPROVAL_MS, bareGate, LEASE_MS, TICKET_MS } from '../../../support/gate.js';

test.for([
  ['a request expires', (gate) => gate.ask(), APPROVAL_MS, 'needs-approval', 'EXPIRED'],
  ['an unspent approval lapses', (gate) => gate.approved(), TICKET_MS, 'queued', 'needs-approval'],
  ['a run is lost with its lease', (gate) => gate.running(), LEASE_MS, 'running', 'OUTCOME_UNKNOWN'],
  ["an app's request goes with it", (gate) => gate.ask({ tied: 1 }), LEASE_MS, 'needs-approval', 'CANCELLED'],
])('%s when its time is up, and no sooner', async ([, make, ms, before, after]) => {
  const gate = bareGate();
  const task = await make(gate);
  gate.clock.now += ms - 1;
  expect(await gate.stateOf(task)).toBe(before);
  gate.clock.now += 1;
  expect([await gate.spend(task), await gate.stateOf(task)]).toEqual([undefined, after]);
});

test('a late result replaces an unknown outcome', async () => {
  const gate = bareGate();
  const task = await gate.running();
  gate.clock.now += LEASE_MS;
  expect(await gate.stateOf(task)).toBe('OUTCOME_UNKNOWN');
  await gate.succeed(task);
  expect(await gate.stateOf(task)).toBe('success');
});

test('a task is adopted only after its lease has lapsed', async () => {
  const gate = bareGate();
  const task = await gate.ask();
  await gate.step(adopt, task, gate.lease('heir'));
  expect(await gate.read(task)).toMatchObject({ owner: 'first', epoch: 1 });
  gate.clock.now += LEASE_MS;
  await gate.step(adopt, task, gate.lease('heir'));
  expect(await gate.read(task)).toMatchObject({ owner: 'heir', epoch: 2, status: 'needs-approval' });
});

test('nothing that was unfinished in a backup can run', async () => {
  const gate = bareGate();
  const tasks = [await gate.running(), await gate.approved(), await gate.ask()];
  await gate.step(({ db, now }) => endTasksAfterRestore(db, now));
  expect(await Promise.all(tasks.map(gate.stateOf))).toEqual(Array(3).fill('OUTCOME_UNKNOWN'));
});

test("another account's task cannot be read", async () => {
  const gate = bareGate();
  const { id } = await gate.ask();
  await expect(gate.step(readTask, 'b'.repeat(64), id)).rejects.toMatchObject({ code: 'INVALID_TASK' });
});
