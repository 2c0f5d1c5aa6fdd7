import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../scripts/postgres.mjs';
import { AGENT_TOKEN, ECHO_SERVER, gateway, replyOf, startNode } from './gateway.mjs';
import { scratch } from './scratch.mjs';

/** A home with that many echo servers, each allowed by a rule of its own. The first is `echo-0`. */
export function homeWith(servers, config = { apps: [] }) {
  const ids = Array.from({ length: servers }, (_, n) => `echo-${n}`);
  return scratch({
    ...config,
    mcpServers: Object.fromEntries(ids.map((id) => [id, ECHO_SERVER])),
    rules: Object.fromEntries(ids.map((id) => [`${id}/echo`, 'allow'])),
  });
}

/** The hub, with its token, validation, policy and audit. */
export async function gatehouse(home = homeWith(1), options = {}) {
  const running = await gateway(home, options);
  const echo = (parameters, token) => running.call('echo-0', { id: 'echo', parameters }, token);
  assert.equal(await echo({ text: 'Hello' }, 'wrong-token'), undefined);
  assert.equal(replyOf(await echo({ text: 1 })).error.code, 'INVALID_PARAMETERS');
  return frontOf(running, 'echo-0/echo', (text) => ({ app: 'echo-0', id: 'echo', parameters: { text } }));
}

/** A running gateway's hub, as the load generator takes it. `allowedBy` is the rule that must decide its calls. */
export function frontOf(running, allowedBy, input) {
  return {
    /** Reading the trail waits for the rows that are still in memory, so they count towards our time. */
    async settle() {
      const [{ outcome, rule }] = (await running.api('/audit?limit=1')).body.rows;
      assert.deepEqual([outcome, rule], ['success', allowedBy]);
    },
    ...running,
    port: new URL(running.url).port,
    path: '/mcp',
    headers: `authorization: Bearer ${AGENT_TOKEN}\r\n`,
    tool: 'invoke_capability',
    input,
  };
}

/** `mcp-proxy`, which checks nothing. Like Gatehouse, it is to keep no events for resuming. */
export async function peer() {
  const port = await freePort();
  const program = 'node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs';
  const running = startNode(
    [
      program,
      '--no-eventStore',
      '--host',
      '127.0.0.1',
      '--port',
      port,
      '--',
      ECHO_SERVER.command,
      ...ECHO_SERVER.args,
    ],
    {
      stdio: 'ignore',
      env: scratch({}).env,
    },
  );
  for (let attempt = 0; ; attempt++) {
    const socket = connect(port, '127.0.0.1');
    const failure = await once(socket, 'connect').then(
      () => void socket.destroy(),
      (error) => error,
    );
    if (!failure) break;
    if (attempt > 300) throw failure;
    await sleep(100);
  }
  return { ...running, port, path: '/mcp', headers: '', tool: 'echo', input: (text) => ({ text }) };
}
