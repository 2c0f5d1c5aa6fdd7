import { describe, expect, test } from 'vitest';
import { EVERY_CONNECTION } from '../support/clients.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { AGENT_TOKEN, APPROVER_TOKEN } from '../support/sandbox.js';

test.for(EVERY_CONNECTION)(
  'a gated call waits, then runs once ($line client, $transport)',
  async (connection) => {
    const box = mailSandbox();
    const agent = await box.connect('mail', connection);
    const asked = await agent.invoke('send', MAIL);
    expect(asked).toMatchObject({ appId: 'mail', status: 'needs-approval', revision: 1 });
    expect(asked.text).toContain(`{"id":"gatehouse.task","parameters":{"task":"${asked.runId}","wait":45}}`);
    expect(asked.text).not.toMatch(/gatehouse approve|\/api\//);
    expect(box.outbox()).toEqual([]);

    const result = agent.wait(asked.runId);
    expect(await box.approve(asked.runId)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Sent to'),
    });
    expect(await result).toMatchObject({
      status: 'success',
      text: `Sent to ${MAIL.to}.`,
      runId: asked.runId,
    });
    expect(box.outbox()).toEqual([MAIL]);
  },
);

describe('nothing runs', () => {
  test('when the agent claims approval, or asks again', async () => {
    const box = mailSandbox();
    const agent = await box.stdio('mail');
    const first = await agent.invoke('send', { ...MAIL, approved: true });
    const again = await agent.invoke('send', { ...MAIL, approved: true });
    const beside = await agent.result('send', MAIL, { approved: true });
    expect([first.status, again.runId, beside.isError]).toEqual(['needs-approval', first.runId, true]);
    expect((await agent.invoke('gatehouse.task', { task: first.runId, wait: 1 })).status).toBe(
      'needs-approval',
    );
    expect((await agent.invoke('gatehouse.approve', { task: first.runId })).error.code).toBe(
      'UNKNOWN_CAPABILITY',
    );
    expect(box.outbox()).toEqual([]);
  });

  test('with an agent token, no token or a wrong digest at /api', async () => {
    const box = mailSandbox();
    const server = await box.serve('--allow-anonymous');
    const { runId } = await (await server.connect('mail', { token: undefined })).invoke('send', MAIL);
    const { digest } = await server.request(runId);
    const decision = { decision: 'approve', digest };
    expect((await server.api('/approvals', undefined, AGENT_TOKEN)).status).toBe(403);
    expect((await server.api(`/approvals/${runId}`, decision, AGENT_TOKEN)).status).toBe(403);
    expect((await server.api(`/approvals/${runId}`, decision, '')).status).toBe(401);
    expect((await server.api(`/approvals/${runId}`, { ...decision, digest: '0'.repeat(64) })).status).toBe(
      409,
    );
    expect((await server.api(`/approvals/${runId}`, { decision: 'approve' })).status).toBe(400);
    expect((await server.api('/approvals/task_none', decision)).status).toBe(404);
    expect(await server.waiting()).toHaveLength(1);
    expect(box.outbox()).toEqual([]);
  });

  test('from `approve` without a terminal, or with a yes that was typed ahead', async () => {
    const box = mailSandbox();
    const { runId } = await box.json('call', 'mail', 'send', 'to=ada');
    const piped = box.start('approve', runId);
    piped.type('y');
    expect(await piped.exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs a person at a terminal'),
    });
    expect((await box.run('approve', runId, '--yes')).stderr).toContain("unknown option '--yes'");

    const terminal = box.terminal('approve', runId);
    terminal.type('y');
    await terminal.see('Approve?');
    terminal.type('');
    expect((await terminal.exited).stdout).toContain('Left waiting');
    expect(box.outbox()).toEqual([]);
  });

  test('when the stored payload is changed after the review', async () => {
    const box = mailSandbox();
    const server = await box.serve();
    const agent = await server.connect('mail');
    const { runId } = await agent.invoke('send', MAIL);
    const { digest } = await server.request(runId);
    box.query(
      'update "taskBodies" set prepared = ?',
      JSON.stringify({ payload: { ...MAIL, to: 'eve@example.com' } }),
    );
    await server.api(`/approvals/${runId}`, { decision: 'approve', digest });
    expect((await agent.wait(runId)).error).toMatchObject({
      code: 'STALE_PLAN',
      disposition: 'not_dispatched',
    });
    expect(box.outbox()).toEqual([]);
  });

  test('after a denial, whose reason reaches the agent', async () => {
    const box = mailSandbox();
    const agent = await box.stdio('mail');
    const { runId } = await agent.invoke('send', MAIL);
    expect((await box.run('deny', runId, '--reason', 'Wrong person')).code).toBe(0);
    const reply = await agent.wait(runId);
    expect(reply.error).toEqual({ code: 'DENIED', disposition: 'not_dispatched', retryable: false });
    expect(reply.text).toBe('A person denied this call. Their reason: "Wrong person".');
    expect((await box.terminal('approve', runId).exited).stdout).toContain('no longer waits');
    expect(box.outbox()).toEqual([]);
  });
});

test('twenty approvals at once, through two processes, run the call once', async () => {
  const box = mailSandbox();
  const servers = await Promise.all([box.serve(), box.serve()]);
  const agent = await servers[0].connect('mail');
  const { runId } = await agent.invoke('send', MAIL);
  const { digest } = await servers[1].request(runId);
  const answers = await Promise.all(
    Array.from({ length: 20 }, (_, n) =>
      servers[n % 2].api(`/approvals/${runId}`, { decision: 'approve', digest }),
    ),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(19).fill(409)]);
  expect((await agent.wait(runId)).data.pid).toBe(servers[0].child.pid);
  expect(box.outbox()).toEqual([MAIL]);
});

test('the approver sees the payload that will run, and every step is audited with it', async () => {
  const box = mailSandbox();
  const server = await box.serve();
  const agent = await server.connect('mail');
  const { runId } = await agent.invoke('send', { to: MAIL.to, unknown: 1 });
  const request = await server.request(runId);
  expect(request).toMatchObject({
    appId: 'mail',
    capabilityId: 'send',
    taskId: runId,
    revision: 1,
    client: 'test-client-2.x 1.0.0',
  });
  expect(request.payload).toEqual({ to: MAIL.to, body: '' });
  await server.approve(runId);
  await agent.wait(runId);
  server.child.kill('SIGTERM');
  await server.exited;

  const rows = box.query(
    `select * from audit where "capabilityId" = 'send' order by at, event = 'call' desc, id`,
  );
  expect(rows.map(({ event, outcome, approver, digest }) => [event, outcome, approver, digest])).toEqual([
    ['call', 'needs-approval', null, null],
    ['approve', null, 'approver token', request.digest],
    ['dispatch', null, 'approver token', request.digest],
    ['end', 'success', 'approver token', request.digest],
  ]);
  expect(rows.map((row) => JSON.parse(row.arguments).to)).toEqual(Array(4).fill(MAIL.to));
  expect(JSON.stringify(rows)).not.toContain(APPROVER_TOKEN);
});

test('`approve` without an id presents each request in turn, with hidden characters spelled out', async () => {
  const box = mailSandbox();
  const agent = await box.stdio('mail');
  const terminal = box.terminal('approve');
  await terminal.see('Waiting for requests');
  const first = agent.invoke('send', { to: 'a\u001b[2J\u202egpj.exe\u200b\u009b' });

  await terminal.see(String.raw`"a\u001b[2J\u{202E}gpj.exe\u{200B}\u{9B}"`);
  await terminal.see('Approve?');
  const second = agent.invoke('send', MAIL);
  terminal.type('n');
  await terminal.see('Reason');
  terminal.type('Looks odd');
  await terminal.see(MAIL.to);
  await terminal.see('Approve?');
  terminal.type('y');

  expect((await first).text).toContain('Looks odd');
  expect((await second).status).toBe('success');
  expect(box.outbox()).toEqual([MAIL]);
  expect(
    ['\u001b', '\u202e', '\u200b', '\u009b'].filter((hidden) => terminal.output.stdout.includes(hidden)),
  ).toEqual([]);
});

test('the person is told on stderr what is waiting', async () => {
  const agent = await mailSandbox().stdio('mail');
  const { runId } = await agent.invoke('send', MAIL);
  await expect.poll(agent.stderr).toMatch(new RegExp(`mail/send waits for your approval.* approve ${runId}`));
});
