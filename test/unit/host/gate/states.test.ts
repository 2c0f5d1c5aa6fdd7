import { expect, test } from 'vitest';
import { admitRunning, end, voidTicket } from '../../../../src/host/gate/index.js';
import { bareGate } from '../../../support/gate.js';

test('an allowed call starts out as running, and is never up for approval', async () => {
  const gate = bareGate();
  const task = await gate.step(admitRunning, gate.newTask(), { permission: 'allow', rule: 'mail/*' });
  expect(task).toMatchObject({ status: 'running', dispatchedAt: gate.clock.now, rule: 'mail/*' });
  await expect(gate.approve(task)).rejects.toMatchObject({ code: 'STALE_PLAN' });
  expect(await gate.eventsOf(task)).toEqual(['dispatch']);
});

test('a row that was read before the call ran cannot bring it back', async () => {
  const gate = bareGate();
  const waiting = await gate.ask();
  const approved = await gate.approve(waiting);
  await gate.spend(approved);
  await expect(gate.approve(waiting)).rejects.toThrow('is no longer needs-approval');
  await expect(gate.step(voidTicket, approved, 'revoked')).rejects.toThrow('is no longer queued');
  await expect(gate.step(end, approved, { status: 'success', text: '' })).rejects.toThrow('is no longer');
  expect([await gate.stateOf(waiting), await gate.eventsOf(waiting)]).toEqual([
    'running',
    ['approve', 'dispatch'],
  ]);
});

test('a row of an earlier revision cannot be moved, though the status is the same again', async () => {
  const gate = bareGate();
  const old = await gate.ask();
  await gate.step(voidTicket, await gate.approve(old), 'revoked');
  await expect(gate.approve(old)).rejects.toThrow('is no longer');
  expect(await gate.read(old)).toMatchObject({ status: 'needs-approval', revision: 2 });
});

test('a call that runs, or has ended, cannot be made to wait again', async () => {
  const gate = bareGate();
  const running = await gate.running();
  await expect(gate.step(voidTicket, running, 'revoked')).rejects.toThrow('can only end');
  await expect(gate.step(voidTicket, await gate.succeed(running), 'revoked')).rejects.toThrow('can only end');
});
