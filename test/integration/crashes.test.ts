import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { MAIL, mailApp, mailSandbox } from '../support/mail.js';
import { onPostgres, storeOf } from '../support/store.js';
import { SLOW } from '../support/tags.js';

const HELD = { to: 'held@example.com', body: '' };
const UNKNOWN = { code: 'OUTCOME_UNKNOWN', disposition: 'unknown_after_dispatch', retryable: false };

/** A gateway with one request that waits, and one that is dispatched and has no result yet. */
async function busyGateway(box) {
  const server = await box.serve();
  const agent = await server.connect('mail');
  const waiting = (await agent.invoke('send', MAIL)).runId;
  const running = (await agent.invoke('send', { ...HELD, holdUntil: box.path('release') })).runId;
  await server.approve(running);
  await expect.poll(() => box.outbox()).toEqual([HELD]);
  return { server, waiting, running };
}

/** Holds SQLite's write lock meanwhile, so that the process is not paused with it. PostgreSQL takes its own back. */
async function pause(box, pid) {
  if (onPostgres()) return process.kill(pid, 'SIGSTOP');
  const db = new DatabaseSync(join(box.home, 'gatehouse.db'), { timeout: 5000 });
  db.exec('begin immediate');
  process.kill(pid, 'SIGSTOP');
  await sleep(100);
  db.close();
}

test('after kill -9, a waiting request can be approved, and a dispatched one is not run again', async () => {
  const box = mailSandbox();
  const { server, waiting, running } = await busyGateway(box);
  server.child.kill('SIGKILL');
  expect(await box.approve(waiting)).toMatchObject({ code: 0, stdout: expect.stringContaining('Sent to') });

  const agent = await box.stdio('mail');
  expect((await agent.wait(running)).error).toEqual(UNKNOWN);
  expect((await agent.wait(waiting)).status).toBe('success');
  expect(box.outbox()).toEqual([HELD, MAIL]);
});

test('a process that is paused past its lease and resumed runs nothing twice', async () => {
  const box = mailSandbox();
  const { server: sleeper, waiting, running } = await busyGateway(box);
  await pause(box, sleeper.child.pid);
  const heir = await box.serve();
  const agent = await heir.connect('mail');
  await heir.approve(waiting);
  expect((await agent.wait(waiting)).data.pid).toBe(heir.child.pid);
  expect((await agent.wait(running)).error).toEqual(UNKNOWN);

  sleeper.child.kill('SIGCONT');
  box.write('release', '');
  await expect
    .poll(() => agent.wait(running))
    .toMatchObject({ status: 'success', data: { pid: sleeper.child.pid } });
  sleeper.child.kill('SIGTERM');
  expect((await sleeper.exited).code).toBe(0);
  expect(box.outbox()).toEqual([HELD, MAIL]);
});

test(
  "after a sleep that outlasts every lease, the first process to wake takes no other's request",
  SLOW,
  async () => {
    const box = mailSandbox();
    const [server, window] = await Promise.all([box.serve(), box.stdio('mail')]);
    const { runId } = await window.invoke('send', MAIL);
    expect((await server.request(runId)).runner).toBe('original');
    const { pid } = window.client.transport;
    try {
      for (const sleeper of [pid, server.child.pid]) await pause(box, sleeper);
      await sleep(11_000);
      server.child.kill('SIGCONT');
      await sleep(2000); // it looks for tasks to adopt every second
      expect((await server.request(runId)).runner).toBe('original');
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    await server.approve(runId);
    expect((await window.wait(runId)).data.pid).toBe(pid);
    expect(box.outbox()).toEqual([MAIL]);
  },
);

test('a process with other values adopts nothing, and the approver is told', async () => {
  const box = mailSandbox();
  const { runId } = await box.json('call', 'mail', 'send', `to=${MAIL.to}`, 'body=Hello');
  const other = box.write('other.json', { apps: [mailApp('./other-outbox')], store: storeOf(box.home) });
  const stranger = await box.serve('--config', other);
  expect((await stranger.request(runId)).runner).toBe('none');
  expect(await box.approve(runId, '--config', other)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('nothing that runs now'),
  });
  const reply = await (await stranger.connect('mail')).invoke('gatehouse.task', { task: runId, wait: 2 });
  expect(reply.status).toBe('processing');

  expect((await (await box.stdio('mail')).wait(runId)).status).toBe('success');
  expect([box.outbox(), box.outbox('other-outbox')]).toEqual([[MAIL], []]);
});

test('SIGTERM lets a running call finish, and hands the waiting one over at once', async () => {
  const box = mailSandbox();
  const { server, waiting, running } = await busyGateway(box);
  server.child.kill('SIGTERM');
  await expect
    .poll(() =>
      fetch(`${server.url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    .toBe(false);
  box.write('release', '');
  expect((await server.exited).code).toBe(0);

  const { tasks } = await box.json('tasks');
  expect(tasks.map(({ id, status }) => [id, status])).toEqual([
    [running, 'completed'],
    [waiting, 'needs-approval'],
  ]);
  expect((await box.json('approvals')).approvals).toMatchObject([
    { id: waiting, runner: 'here', payload: MAIL },
  ]);
});
