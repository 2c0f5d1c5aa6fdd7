import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { AppCatalog } from 'gatehouse-mcp';
import { ApplicationHost } from 'gatehouse-mcp/host';
import * as z from 'zod';
import { scratch } from './support/scratch.mjs';
import { interleaved, spread, timeEach } from './support/timing.mjs';

const ROWS = 1_000_000;
const SCOPE = 'a'.repeat(64);
const CODE = 'export const total = (items) => items.reduce((sum, { price }) => sum + price, 0);\n';

// A coding agent's calls: two reads and a command for each write.
const CALLS = [
  { path: '/home/ada/shop/src/cart/NUMBER.ts' },
  { path: '/home/ada/shop/test/cart/NUMBER.test.ts', head: 100 },
  { command: 'npm test -- test/cart/NUMBER.test.ts', cwd: '/home/ada/shop' },
  { path: '/home/ada/shop/src/cart/NUMBER.ts', content: CODE.repeat(50) },
];

function demoHost(options) {
  const { dir } = scratch({});
  const host = new ApplicationHost(new AppCatalog(), dir, () => SCOPE, options);
  const go = { description: 'Go.', input: z.looseObject({}), run: () => ({}) };
  host.add({ id: 'demo', name: 'Demo', version: '1.0.0', description: '', capabilities: { go } });
  return { host, dir };
}

/** Microseconds for one allowed call, with its share of writing the audit rows. */
async function timeCalls(host, parameters, count) {
  const start = performance.now();
  for (let n = 0; n < count; n++) assert.equal((await host.call('demo', 'go', parameters)).status, 'success');
  await host.audit.page({ limit: 1 });
  return ((performance.now() - start) * 1000) / count;
}

async function* costOfRecording() {
  const [on, off] = [true, false].map((kept) => demoHost({ audit: { arguments: kept } }).host);
  const sizes = {
    'a path': CALLS[0],
    '4 KB': CALLS[3],
    '4 MB': { ...CALLS[3], content: CODE.repeat(50_000) },
  };
  for (const [size, parameters] of Object.entries(sizes)) {
    const { ours, theirs } = await interleaved(
      15,
      () => timeCalls(on, parameters, 1000),
      () => timeCalls(off, parameters, 1000),
    );
    yield [`An allowed call with ${size}`, `${ours.toFixed(0)} µs, and ${theirs.toFixed(0)} µs unrecorded`];
  }
  await Promise.all([on.close(), off.close()]);
}

/** Copies the rows of real calls, each time with another file name. */
function fill(dir) {
  const db = new DatabaseSync(join(dir, 'gatehouse.db'));
  db.exec(`
    with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${ROWS / CALLS.length})
    insert into audit (at, scope, event, appId, capabilityId, outcome, callerKind, client, project, rule, durationMs, arguments)
    select at - 80000000 + n * 300 + id, scope, event, appId, capabilityId, outcome, callerKind, 'claude-code 2.1.0',
      '/home/ada/shop', rule, durationMs, replace(arguments, 'NUMBER', 'part-' || n)
    from copies cross join (select * from audit limit ${CALLS.length});
    pragma wal_checkpoint(truncate)`);
  db.close();
}

export default async function* record() {
  yield* costOfRecording();
  const { host, dir } = demoHost({});
  for (const parameters of CALLS) await host.call('demo', 'go', parameters);
  await host.audit.page();
  fill(dir);
  const searches = [
    ['a common text', 'npm test', 100],
    ['a text in the oldest rows only', 'part-1.ts', 2],
    ['a text in no row', 'notes.md', 0],
  ];
  for (const [name, search, count] of searches) {
    const find = async () => assert.equal((await host.audit.page({ search })).rows.length, count);
    yield [`A search of a million audit rows for ${name}`, spread(await timeEach(7, find))];
  }
  await host.close();
}
