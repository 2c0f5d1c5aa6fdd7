import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { homeWith } from '../support/fronts.mjs';
import { ECHO_SERVER, startNode } from '../support/gateway.mjs';
import { OLDER } from '../support/load.mjs';
import { CLI } from '../support/scratch.mjs';
import { ratioRow } from '../support/targets.mjs';
import { interleaved } from '../support/timing.mjs';

async function untilListed(args, env, firstTool) {
  const start = performance.now();
  const { child, stop } = startNode(args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'bench', version: '1.0.0' };
  send({ id: 1, method: 'initialize', params: { protocolVersion: OLDER, capabilities: {}, clientInfo } });
  await lines.next();
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/list' });
  const { value } = await lines.next();
  const ms = performance.now() - start;
  assert.equal(JSON.parse(value).result.tools[0].name, firstTool);
  await stop();
  return ms;
}

export default async function* startUp() {
  const { env } = homeWith(20, {}); // with the bundled apps too, as by default
  const times = await interleaved(
    21,
    () => untilListed([CLI, 'stdio'], env, 'get_capabilities'),
    () => untilListed(ECHO_SERVER.args, env, 'echo'),
  );
  yield ratioRow(
    'Spawn to tools/list with 20 servers, against a minimal SDK server',
    { atMost: 1.15, unit: ' ms' },
    times,
  );
}
