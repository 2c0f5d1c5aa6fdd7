import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createTestHost } from 'gatehouse-mcp/host';
import app from './app.mjs';

const host = createTestHost(app);
after(() => host.close());

test('greet answers at once', async () => {
  assert.equal((await host.invoke('greet', { name: 'Ada' })).text, 'Hello, Ada!');
});

test('sign runs once a person approves', async () => {
  const request = await host.invoke('sign', { name: 'Ada' });
  assert.equal(request.status, 'needs-approval');
  assert.equal((await host.approve(request)).text, 'Ada is in the guest book.');
});

test('a denied call fails', async () => {
  const request = await host.invoke('sign', { name: 'Bob' });
  assert.equal((await host.deny(request)).error.code, 'DENIED');
});
