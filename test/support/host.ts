import { AppCatalog } from 'gatehouse-mcp';
import { ApplicationHost } from 'gatehouse-mcp/host';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { scratchFolder } from './sandbox.js';
import { storeOf } from './store.js';

export const ALICE = 'a'.repeat(64);
export const BOB = 'b'.repeat(64);

/** A host in this process, with a clock and an account that the test can change. */
export function embeddedHost({ root = scratchFolder(), registrations = [], ...options } = {}) {
  const world = { scope: ALICE, skew: 0, logs: [] };
  const host = new ApplicationHost(new AppCatalog(registrations), root, () => world.scope, {
    store: storeOf(root),
    now: () => Date.now() + world.skew,
    log: (message) => world.logs.push(message),
    ...options,
    timing: { drainMs: 100, ...options.timing },
  });
  onTestFinished(() => host.close());
  return { host, world, root };
}

export const appOf = (capabilities, extra = {}) => ({
  id: 'demo',
  name: 'Demo',
  version: '1.0.0',
  description: 'A demo.',
  capabilities,
  ...extra,
});

/** A capability that notes each of its runs in `runs`. */
export const counting = (runs, extra = {}) => ({
  description: 'Counts.',
  input: z.object({ n: z.number().default(0) }),
  run(payload) {
    runs.push(payload);
    return { text: `Run ${runs.length}.` };
  },
  ...extra,
});

export async function decide(host, id, decision = 'approve', extra = {}) {
  const { digest } = await host.approvals.get(id);
  return host.approvals.decide(id, { decision, digest, approver: 'test', ...extra });
}

export const resultOf = (host, task, appId = 'demo') =>
  host.call(appId, 'gatehouse.task', { task, wait: 20 });

export function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
