import assert from 'node:assert/strict';
import { AppCatalog } from 'gatehouse-mcp';
import { ApplicationHost } from 'gatehouse-mcp/host';
import { scratch } from './support/scratch.mjs';
import { spread, timeEach } from './support/timing.mjs';

const ROWS = 100_000;

export default async function audit() {
  let now = Date.now() - 80_000_000;
  const host = new ApplicationHost(new AppCatalog(), scratch({}).dir, () => 'a'.repeat(64), {
    now: () => now,
  });
  host.add({
    id: 'demo',
    name: 'Demo',
    version: '1.0.0',
    description: '',
    capabilities: { go: { description: 'Go.', run: () => ({}) } },
  });
  for (let n = 0; n < ROWS; n++) {
    now += 800;
    await host.call('demo', n === 0 ? 'missing' : 'go');
    if (n % 10_000 === 0) await host.audit.page();
  }
  const total = ({ buckets }) => buckets.reduce((sum, { calls }) => sum + calls, 0);
  const queries = {
    'the first page': async () => assert.equal((await host.audit.page()).rows.length, 100),
    'a filter that matches only the oldest row': async () =>
      assert.equal((await host.audit.page({ outcome: 'UNKNOWN_CAPABILITY' })).rows.length, 1),
    'the chart of all of them': async () => assert.equal(total(await host.audit.chart()), ROWS),
  };
  await host.audit.page();
  const rows = [];
  for (const [name, query] of Object.entries(queries))
    rows.push([`100,000 audit rows: ${name}`, spread(await timeEach(30, query))]);
  await host.close();
  return rows;
}
