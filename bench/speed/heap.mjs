import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { gatehouse, homeWith } from '../support/fronts.mjs';
import { callsPerSecond, NEWER, OLDER } from '../support/load.mjs';
import { row } from '../support/targets.mjs';

export default async function* heap() {
  const home = homeWith(1);
  const front = await gatehouse(home, {
    nodeArgs: ['--expose-gc', '--import', './bench/support/heap-probe.mjs'],
    ipc: true,
  });
  async function mebibytesAfter(calls) {
    for (const version of [OLDER, NEWER]) await callsPerSecond(front, version, calls / 2);
    await sleep(1000); // for the last audit rows
    front.child.send('heap');
    return (await once(front.child, 'message'))[0] / 2 ** 20;
  }
  const [early, late] = [await mebibytesAfter(20_000), await mebibytesAfter(180_000)];
  await front.stop();
  const db = new DatabaseSync(join(home.dir, 'gatehouse.db'));
  assert.equal(
    db.prepare("select count(*) as calls from audit where outcome = 'success'").get().calls,
    200_000,
  );
  db.close();
  const result = `${(late - early).toFixed(1)} MiB: from ${early.toFixed(1)} to ${late.toFixed(1)}`;
  yield row('Growth of the heap from 20,000 to 200,000 calls', 'under 5 MiB', result, late - early < 5);
}
