import { existsSync } from 'node:fs';
import { createTestHost } from 'gatehouse-mcp/host';
import { expect, onTestFinished, test } from 'vitest';
import { capability, registrationOf } from '../../support/contract.js';
import { appOf, counting } from '../../support/host.js';

function hostOf(app, options) {
  const host = createTestHost(app, options);
  onTestFinished(() => host.close());
  return host;
}

test('a gated call runs once when approved, and never when denied', async () => {
  const runs = [];
  const host = hostOf(appOf({ count: counting(runs, { requiresConfirmation: true }) }));
  const [first, second] = [await host.invoke('count', { n: 1 }), await host.invoke('count n=2')];
  expect([first.status, second.status, runs]).toEqual(['needs-approval', 'needs-approval', []]);
  expect(await host.approve(first)).toMatchObject({ status: 'success', text: 'Run 1.' });
  expect(await host.deny(second.runId, 'Too many')).toMatchObject({
    text: expect.stringContaining('Too many'),
    error: { code: 'DENIED' },
  });
  for (const decided of [first, second])
    await expect(host.approve(decided)).rejects.toThrow('no longer waits');
  expect(runs).toEqual([{ n: 1 }]);
});

test('a refusal is a reply, and only a request can be approved', async () => {
  const host = hostOf(appOf({ count: counting([]) }));
  expect((await host.invoke('count', { n: 'x' })).error.code).toBe('INVALID_PARAMETERS');
  expect((await host.invoke('cuont')).error.code).toBe('UNKNOWN_CAPABILITY');
  await expect(host.approve(await host.invoke('count'))).rejects.toThrow('needs approval');
});

test('the app gets its values and credentials, and closing deletes the store', async () => {
  const show = {
    description: 'D',
    run: async (_none, { configuration, credential }) => ({
      data: [configuration.city, (await credential('token')).length],
    }),
  };
  const configuration = {
    version: 1,
    schema: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
    defaults: { city: 'Rome' },
    credentialSlots: [{ id: 'token', label: 'Token' }],
  };
  const options = { values: { city: 'Oslo' }, credentials: { token: 'twelve-chars' } };
  const host = hostOf(appOf({ show }, { configuration }), options);
  expect((await host.invoke('show')).data).toEqual(['Oslo', 12]);
  await host.close();
  expect(existsSync(host.host.root)).toBe(false);
});

test('a hand-written provider can be tested too', async () => {
  const provider = {
    invoke: async (text) => ({ appId: 'demo', text }),
    listTasks: async () => [],
    getTask() {},
  };
  const host = hostOf({
    registration: registrationOf([capability('add', { n: { type: 'number' } })]),
    provider,
  });
  expect((await host.invoke('add', { n: 2 })).text).toBe('add n=2');
});
