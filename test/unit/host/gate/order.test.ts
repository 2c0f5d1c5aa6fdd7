import { expect, test } from 'vitest';
import { approvalDigestOf, endWithError, waitsAgainOf } from '../../../../src/host/gate/index.js';
import { AppContractError } from '../../../../src/sdk/index.js';
import { bareGate, TICKET_MS } from '../../../support/gate.js';

test("a caller's approved calls run one at a time, in the order asked", async () => {
  const gate = bareGate();
  const [copy, remove] = [await gate.ask(), await gate.ask()];
  for (const task of [remove, copy]) await gate.approve(task);
  expect(await gate.spend(remove)).toBeUndefined();
  expect((await gate.spend(copy)).task.status).toBe('running');
  expect(await gate.spend(remove)).toBeUndefined();
  await gate.succeed(copy);
  expect((await gate.spend(remove)).task.status).toBe('running');
});

test('a call that is approved while an earlier one runs waits for it, and its ticket does not run out', async () => {
  const gate = bareGate();
  const [copy, remove] = [await gate.approved(), await gate.ask()];
  await gate.spend(copy, { lease: { owner: 'first', leaseUntil: gate.clock.now + 3 * TICKET_MS } });
  await gate.approve(remove);
  expect(await gate.spend(remove)).toBeUndefined();
  gate.clock.now += 2 * TICKET_MS;
  await gate.succeed(copy);
  expect((await gate.spend(remove)).task.status).toBe('running');
});

test('the calls behind a failed one wait again, under new digests', async () => {
  const gate = bareGate();
  const [copy, approved, undecided] = [await gate.approved(), await gate.approved(), await gate.ask()];
  const { task } = await gate.spend(copy);
  await gate.step(endWithError, task, new AppContractError('PROVIDER_ERROR', 'The disk is full.'));
  for (const before of [approved, undecided]) {
    const after = await gate.read(before);
    expect(after.status).toBe('needs-approval');
    expect(approvalDigestOf(after)).not.toBe(approvalDigestOf(before));
    expect(waitsAgainOf(after)).toMatchObject({ reason: 'earlier-failed', earlier: { taskId: copy.id } });
  }
});

test.for([
  ["another caller's call", { callerId: 'other' }],
  ['a paid call', { paid: 1 }],
])('%s waits for no turn', async ([, columns]) => {
  const gate = bareGate();
  await gate.approved();
  expect((await gate.running(columns)).status).toBe('running');
});

test('a ticket that ran out unseen is not renewed when an earlier call takes the turn', async () => {
  const gate = bareGate();
  const [earlier, later] = [await gate.ask(), await gate.approved()];
  gate.clock.now += TICKET_MS;
  await gate.approve(earlier);
  await gate.spend(earlier);
  await gate.succeed(earlier);
  expect(await gate.spend(later)).toBeUndefined();
  expect(waitsAgainOf(await gate.read(later))).toEqual({ reason: 'ticket-expired' });
});
