import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../../scripts/postgres.mjs';
import { MAIL, mailSandbox } from '../../support/mail.js';
import { post, toolCall } from '../../support/raw.js';
import { newDatabase, queryPostgres } from '../../support/store.js';

const CALLS = Number(process.env.FAULT_CALLS ?? 200);

async function ownDatabase() {
  const postgres = await startPostgres(inject('postgres').bin);
  onTestFinished(postgres.remove);
  const store = newDatabase(postgres.server);
  return { postgres, store, box: mailSandbox({ store }) };
}

test('a lost database refuses gated calls as not dispatched, and service resumes by itself', async () => {
  const { postgres, box } = await ownDatabase();
  const server = await box.serve();
  const agent = await server.connect('mail');
  const { runId } = await agent.invoke('send', MAIL);
  await postgres.halt();
  expect((await agent.invoke('send', { to: 'later@example.com' })).error).toEqual({
    code: 'STORE_UNAVAILABLE',
    disposition: 'not_dispatched',
    retryable: true,
  });
  await postgres.start();
  await server.approve(runId);
  expect((await agent.wait(runId)).status).toBe('success');
  expect(box.outbox()).toEqual([MAIL]);
});

test(`${CALLS} gated calls, with replicas killed and PostgreSQL crashed, give no effect twice or unapproved`, async () => {
  const { postgres, store, box } = await ownDatabase();
  const replicas = await Promise.all([box.serve(), box.serve(), box.serve()]);
  let turn = 0;
  /** As behind a load balancer: each attempt goes to the next replica. */
  async function persistently(attempt) {
    const deadline = Date.now() + 60_000;
    while (Date.now() < deadline) {
      const result = await attempt(replicas[turn++ % replicas.length]).catch(() => undefined);
      if (result) return result;
      await sleep(100);
    }
    throw new Error('No replica answered for a minute.');
  }
  const isApproved = (n) => n % 5 !== 0;
  const decisionOn = (n) => (isApproved(n) ? 'approve' : 'deny');
  let next = 0;
  async function work() {
    for (let n = next++; n < CALLS; n = next++) {
      const call = toolCall({ id: 'send', parameters: { to: String(n) }, requestId: `call-${n}` });
      const id = await persistently(async ({ url }) => {
        const { result } = (await post(`${url}/apps/mail/mcp`, call)).body;
        return JSON.parse(result.content[0].text).runId;
      });
      await persistently(async ({ api }) => {
        const { status, body } = await api(`/approvals/${id}`);
        if (status !== 200) return status < 500;
        return (
          (await api(`/approvals/${id}`, { decision: decisionOn(n), digest: body.digest })).status === 200
        );
      });
    }
  }
  async function breakThings() {
    for (let fault = 1; fault <= 8; fault++) {
      while (next < (fault * CALLS) / 10) await sleep(20);
      if (fault % 4 === 2) {
        await postgres.halt();
        await postgres.start();
      } else {
        replicas[fault % 3].child.kill('SIGKILL');
        replicas[fault % 3] = await box.serve();
      }
    }
  }
  await Promise.all([breakThings(), ...Array.from({ length: 6 }, work)]);
  // The calls behind one whose outcome is unknown wait again, and the person decides them anew.
  async function unfinished() {
    const [replica] = replicas;
    for (const { id, digest, payload } of await replica.waiting())
      await replica.api(`/approvals/${id}`, { decision: decisionOn(Number(payload.to)), digest });
    return queryPostgres(store, 'select id from tasks where "endedAt" is null');
  }
  await expect.poll(unfinished, { timeout: 90_000, interval: 500 }).toEqual([]);

  const effects = box.outbox().map(({ to }) => Number(to));
  expect(new Set(effects).size).toBe(effects.length);
  const tasks = queryPostgres(store, 'select "requestId", outcome from tasks');
  expect(tasks).toHaveLength(CALLS);
  for (const { requestId, outcome } of tasks) {
    const n = Number(requestId.slice('call-'.length));
    expect(isApproved(n) ? ['success', 'OUTCOME_UNKNOWN'] : ['DENIED']).toContain(outcome);
    if (outcome !== 'OUTCOME_UNKNOWN') expect(effects.includes(n)).toBe(outcome === 'success');
  }
  expect(effects.length).toBeGreaterThan(CALLS / 2);
}, 240_000);
