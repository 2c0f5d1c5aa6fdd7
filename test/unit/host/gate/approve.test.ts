import { expect, test } from 'vitest';
import { approvalDigestOf, deny, voidTicket } from '../../../../src/host/gate/index.js';
import { ASKS_ANOTHER, bareGate } from '../../../support/gate.js';

test('an approval is stored with its approver and the digest that they saw', async () => {
  const gate = bareGate();
  const task = await gate.ask();
  await gate.approve(task);
  expect(await gate.read(task)).toMatchObject({
    status: 'queued',
    approver: 'grace',
    approvedDigest: approvalDigestOf(task),
  });
});

test('the digest of another request decides nothing, even for the same call', async () => {
  const gate = bareGate();
  const [task, twin] = [await gate.ask(), await gate.ask()];
  const decision = { digest: approvalDigestOf(twin), approver: 'grace' };
  await expect(gate.approve(task, decision)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  await expect(gate.step(deny, task, decision)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  expect(await gate.stateOf(task)).toBe('needs-approval');
});

test('an approval that was taken back cannot be given again with its old digest', async () => {
  const gate = bareGate();
  const task = await gate.approved();
  const again = await gate.step(voidTicket, task, 'revoked');
  expect(await gate.read(task)).toMatchObject({ status: 'needs-approval', approvedDigest: null });
  await expect(gate.approve(again, { digest: task.approvedDigest })).rejects.toMatchObject({
    code: 'STALE_PLAN',
  });
  expect((await gate.approve(again)).status).toBe('queued');
});

test('a denial is final', async () => {
  const gate = bareGate();
  const task = await gate.ask();
  const denied = await gate.step(deny, task, { digest: approvalDigestOf(task), approver: 'grace' });
  await expect(gate.approve(denied)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  expect([await gate.stateOf(task), await gate.eventsOf(task)]).toEqual(['DENIED', ['deny']]);
});

test('a request that needs a second person is approved only by one', async () => {
  const gate = bareGate();
  const task = await gate.ask({}, ASKS_ANOTHER);
  await expect(gate.approve(task)).rejects.toMatchObject({ code: 'SECOND_PERSON_REQUIRED' });
  expect(await gate.stateOf(task)).toBe('needs-approval');
  expect((await gate.approve(task, { isSecondPerson: true })).status).toBe('queued');
});
