import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';

const SOUND = {
  'package.json': { name: 'demo', exports: {} },
  'apps/hello/app.ts': '',
  'src/sdk/index.ts': "export * from './json.js';",
  'src/sdk/json.ts': '',
  'src/host/index.ts': "import '../sdk/index.js';",
  'src/host/gate/spend.ts': "db.updateTable('tasks').set({ status }); call as Permit;",
  'src/host/leases.ts': "db.updateTable('tasks').set({ leaseUntil }).where('status', '=', 'running');",
};

function check(files) {
  const box = sandbox();
  for (const [name, content] of Object.entries({ ...SOUND, ...files })) box.write(name, content);
  return start(process.execPath, [resolve('scripts/check-imports.mjs')], { cwd: box.dir }).exited;
}

test('a tree that keeps the rules passes', async () => {
  expect(await check({})).toMatchObject({ code: 0, stderr: '' });
});

test.for([
  [
    'a cycle, even of types',
    { 'src/sdk/json.ts': "import type { A } from './index.js';" },
    'A cycle: src/sdk/index.ts → src/sdk/json.ts → src/sdk/index.ts',
  ],
  [
    "an import that passes a folder's index",
    { 'src/host/index.ts': "\nimport '../sdk/json.js';" },
    'src/host/index.ts:2: import of ../sdk/json.js: it passes the index of src/sdk',
  ],
  [
    'an import against the layers',
    { 'src/store/index.ts': "import '../host/index.js';" },
    'src/store/index.ts:1: import of ../host/index.js: store may not import host',
  ],
])('%s is refused', async ([, files, message]) => {
  expect(await check(files)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

test("outside the gate, nothing may make a permit or set a task's status", async () => {
  const casts = ['call as Permit;', '<Permit>call;', 'call as unknown as { permit: Permit };'];
  const writes = [
    "db.updateTable('tasks').set({ status: 'queued' });",
    "db.updateTable('tasks').where('id', '=', id).set('status', 'queued');",
    "db.updateTable('tasks').set(() => ({ status }));",
    "db.updateTable('tasks').set({ ...changes });",
    "db.updateTable('tasks').set(changes);",
    "db.insertInto('tasks').values(row);",
    "sql`update tasks set status = 'queued'`;",
  ];
  const { code, stderr } = await check({ 'src/host/bypass.ts': [...casts, ...writes].join('\n') });
  const refusals = [...stderr.matchAll(/bypass\.ts:(\d+): only host\/gate may (\w+)/g)];
  expect([code, refusals.map(([, line, verb]) => `${line} ${verb}`)]).toEqual([
    1,
    [...casts.map(() => 'cast'), ...writes.map(() => 'set')].map((verb, at) => `${at + 1} ${verb}`),
  ]);
});
