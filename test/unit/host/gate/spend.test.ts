import { expect, test } from 'vitest';
import { adopt, endWithError, voidTicket } from '../../../../src/host/gate/index.js';
import { AppContractError } from '../../../../src/sdk/index.js';
import { ASKS_ANOTHER, bareGate, LEASE_MS, PREPARED, TARGET } from '../../../support/gate.js';

test('of several who spend one approval, one gets the permit', async () => {
  const gate = bareGate();
  const task = await gate.approved();
  const spent = await Promise.all([gate.spend(task), gate.spend(task), gate.spend(task)]);
  expect(spent.filter(Boolean)).toMatchObject([{ permit: PREPARED, task: { status: 'running' } }]);
  await gate.succeed(task);
  expect(await gate.spend(task)).toBeUndefined();
  expect(await gate.eventsOf(task)).toEqual(['approve', 'dispatch', 'end']);
});

test('a request that waits, or was cancelled after its approval, gives no permit', async () => {
  const gate = bareGate();
  const [approved, waiting] = [await gate.approved(), await gate.ask()];
  expect(await gate.spend(waiting)).toBeUndefined();
  await gate.step(endWithError, approved, new AppContractError('CANCELLED', 'Cancelled.'));
  expect(await gate.spend(approved)).toBeUndefined();
  expect(await gate.read(approved)).toMatchObject({ status: 'cancelled', dispatchedAt: null });
});

test.for([
  ['payload', { prepared: { payload: { to: 'eve' } } }],
  ['subject', { prepared: { ...PREPARED, subject: 'another plan' } }],
  ['app', { target: { ...TARGET, app: { id: 'post' } } }],
  ['set-up', { target: { ...TARGET, fingerprint: 'changed' } }],
  ['definition', { target: { ...TARGET, capability: { ...TARGET.capability, definition: 'changed' } } }],
])('an approval is no good for another %s', async ([, changes]) => {
  const gate = bareGate();
  const task = await gate.approved();
  expect([await gate.spend(task, changes), await gate.stateOf(task)]).toEqual([undefined, 'STALE_PLAN']);
});

test('once a task is adopted, its old owner cannot spend the approval', async () => {
  const gate = bareGate();
  const task = await gate.approved();
  gate.clock.now += LEASE_MS;
  await gate.step(adopt, task, gate.lease('heir'));
  expect(await gate.spend(task)).toBeUndefined();
  const spent = await gate.spend(await gate.read(task), { lease: gate.lease('heir') });
  expect(spent.task).toMatchObject({ status: 'running', owner: 'heir' });
});

test('who read one approval cannot spend a later one', async () => {
  const gate = bareGate();
  const first = await gate.approved();
  const second = await gate.approve(await gate.step(voidTicket, first, 'revoked'));
  expect(await gate.spend(first)).toBeUndefined();
  expect((await gate.spend(second)).task.status).toBe('running');
});

test('a deny rule that came after the approval stops the call', async () => {
  const gate = bareGate();
  const task = await gate.approved();
  expect(await gate.spend(task, { decision: { permission: 'deny', rule: 'mail/*' } })).toBeUndefined();
  expect(await gate.read(task)).toMatchObject({ status: 'failed', dispatchedAt: null });
});

test('a rule for a second person that came after the approval stops the call, unless one approved it', async () => {
  const gate = bareGate();
  const alone = await gate.approved();
  expect(await gate.spend(alone, { decision: ASKS_ANOTHER })).toBeUndefined();
  expect(await gate.read(alone)).toMatchObject({ status: 'failed', dispatchedAt: null });
  const seconded = await gate.approve(await gate.ask(), { isSecondPerson: true });
  expect((await gate.spend(seconded, { decision: ASKS_ANOTHER })).task.status).toBe('running');
});

test('a call whose saved settings have changed waits for approval again', async () => {
  const gate = bareGate();
  const task = await gate.approved({ configured: 3 });
  const target = { ...TARGET, app: { ...TARGET.app, configuration: {} } };
  expect(await gate.spend(task, { target })).toBeUndefined();
  expect(await gate.read(task)).toMatchObject({ status: 'needs-approval', revision: 2 });
});
