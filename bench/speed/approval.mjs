import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gateway, replyOf } from '../support/gateway.mjs';
import { scratch } from '../support/scratch.mjs';
import { row } from '../support/targets.mjs';
import { median, spread } from '../support/timing.mjs';

export default async function* approval() {
  const home = scratch({ apps: [resolve('bench/servers/clock.mjs')] });
  const [owner, other] = [await gateway(home), await gateway(home)];
  const call = async (id, parameters) => replyOf(await owner.call('clock', { id, parameters }));
  const times = [];
  for (let n = 0; n < 100; n++) {
    const { runId } = await call('read', {});
    const { digest } = (await other.api(`/approvals/${runId}`)).body;
    await sleep(30 + n / 2); // so that it falls anywhere between two of the owner's looks at the store
    const sent = process.hrtime.bigint();
    assert.equal((await other.api(`/approvals/${runId}`, { decision: 'approve', digest })).status, 200);
    await sleep(120); // a request would wake the owner
    const { data } = await call('gatehouse.task', { task: runId, wait: 10 });
    times.push(Number(BigInt(data.nanoseconds) - sent) / 1e6);
  }
  yield row(
    'Approval in another process to the start of the call',
    'under 100 ms',
    spread(times),
    median(times) < 100,
  );
  await Promise.all([owner.stop(), other.stop()]);
}
