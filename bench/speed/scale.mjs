import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { gatehouse, homeWith } from '../support/fronts.mjs';
import { medianLatency, OLDER } from '../support/load.mjs';
import { ratioRow } from '../support/targets.mjs';
import { interleaved } from '../support/timing.mjs';

const ROWS = 1_000_000;
const WITHIN = { atMost: 1.2, unit: ' ms' };
const random = (bytes) => `lower(hex(randomblob(${bytes})))`;

/** A call with a `requestId` is looked for among the tasks, and stored as one. */
const storing = (front) => ({ ...front, input: (text) => ({ ...front.input(text), requestId: text }) });

/** Copies the rows that one real call left, with other keys and times. */
function multiply({ dir }) {
  const db = new DatabaseSync(join(dir, 'gatehouse.db'));
  db.exec('pragma synchronous = off; pragma cache_size = -1000000');
  const copy = (table, changes) => {
    const names = db
      .prepare(`select name from pragma_table_info('${table}')`)
      .all()
      .map(({ name }) => name);
    db.exec(`with recursive count(n) as (select 1 union all select n + 1 from count where n < ${ROWS})
      insert into ${table} select ${names.map((name) => changes[name] ?? `"${name}"`)} from (select * from ${table} limit 1), count`);
    assert(db.prepare(`select count(*) as rows from ${table}`).get().rows > ROWS);
  };
  const id = "'task_' || printf('%016x', n * 2654435761 % 4294967296 * 2147483647)";
  const earlier = (name) => `${name} - n * 1000`;
  copy('tasks', {
    id,
    callKey: random(32),
    requestKey: random(32),
    requestId: random(16),
    createdAt: earlier('createdAt'),
    endedAt: earlier('endedAt'),
  });
  copy('taskBodies', { taskId: id });
  copy('audit', { id: 'null', at: earlier('at'), taskId: id });
  db.close();
}

const latencies = (ours, theirs, calls) =>
  interleaved(
    9,
    () => medianLatency(ours, OLDER, calls),
    () => medianLatency(theirs, OLDER, calls),
  );

export default async function* scale() {
  const [few, many] = [await gatehouse(homeWith(20)), await gatehouse(homeWith(200))];
  yield ratioRow('Latency with 200 apps and rules, against 20', WITHIN, await latencies(many, few, 1000));
  await Promise.all([few.stop(), many.stop()]);

  const home = homeWith(1);
  const seeding = await gatehouse(home);
  await medianLatency(storing(seeding), OLDER, 1);
  await seeding.stop();
  multiply(home);
  const [full, empty] = [await gatehouse(home), await gatehouse()];
  yield ratioRow(
    'Latency with a million tasks and audit rows, against none',
    WITHIN,
    await latencies(full, empty, 1000),
  );
  yield ratioRow(
    'The same, of a call that is stored as a task',
    WITHIN,
    await latencies(storing(full), storing(empty), 150),
  );
  await Promise.all([full.stop(), empty.stop()]);
}
