import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePostgres, startPostgres } from '../scripts/postgres.mjs';
import { ECHO_SERVER, gateway, replyOf } from './support/gateway.mjs';
import { CLI, scratch } from './support/scratch.mjs';

const CALLS = 300;
const IDLE_SECONDS = 5;
const ENDS_A_QUERY = new Set([...'QS'].map((type) => type.charCodeAt(0)));

/** Stands between the gateway and PostgreSQL, and counts the round trips. */
async function countingRelay(url) {
  const relay = { queries: 0, commits: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ port: url.port, host: url.hostname, noDelay: true });
    let unread = Buffer.alloc(0);
    let typeBytes = 0; // the first message has no type
    client.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= typeBytes + 4 && unread.length >= typeBytes + unread.readUInt32BE(typeBytes)) {
        const message = unread.subarray(0, typeBytes + unread.readUInt32BE(typeBytes));
        if (typeBytes && ENDS_A_QUERY.has(message[0])) relay.queries++;
        if (message.includes('commit\0')) relay.commits++;
        unread = unread.subarray(message.length);
        typeBytes = 1;
      }
    });
    client.pipe(database).pipe(client);
    for (const socket of [client, database]) socket.on('error', () => socket.destroy());
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(relay, { url: url.href.replace(`:${url.port}`, `:${server.address().port}`) });
}

export default async function team() {
  const bin = locatePostgres();
  assert(bin, 'This benchmark needs PostgreSQL: sudo apt-get install postgresql');
  const postgres = await startPostgres(bin);
  try {
    execFileSync(join(bin, 'psql'), ['-X', `${postgres.server.url}/postgres`, '-c', 'create database bench']);
    const direct = `${postgres.server.url}/bench`;
    const relay = await countingRelay(new URL(direct));
    const home = scratch({
      store: '${STORE}',
      apps: [],
      mcpServers: { free: ECHO_SERVER, gated: ECHO_SERVER },
      rules: { 'free/*': 'allow' },
      rateLimit: { accounts: { local: 100_000 } },
    });
    const env = { ...home.env, STORE: direct };
    const token = String(
      execFileSync(process.execPath, [CLI, 'tokens', 'create', 'bench', '--account', 'local'], { env }),
    ).trim();
    const replica = await gateway({ env: { ...env, STORE: relay.url } });
    const call = async (app, id, parameters) => replyOf(await replica.call(app, { id, parameters }, token));
    const kinds = {
      'An allowed call': async (text) =>
        assert.equal((await call('free', 'echo', { text })).status, 'success'),
      'A gated call, with its review, approval and result': async (text) => {
        const { runId } = await call('gated', 'echo', { text });
        await replica.approve(runId);
        assert.equal((await call('gated', 'gatehouse.task', { task: runId, wait: 10 })).status, 'success');
      },
    };
    async function costOf(count, work) {
      await sleep(500); // for the last audit rows
      const [before, start] = [{ ...relay }, performance.now()];
      await work();
      const ms = (performance.now() - start) / count;
      const each = (name) => ((relay[name] - before[name]) / count).toFixed(1);
      return { ms, text: `${each('queries')} queries, ${each('commits')} of them commits` };
    }
    const rows = [];
    for (const [name, run] of Object.entries(kinds)) {
      await run('warm');
      const { ms, text } = await costOf(CALLS, async () => {
        for (let n = 0; n < CALLS; n++) await run(`call ${n}`);
      });
      rows.push([`PostgreSQL: ${name}`, `${text}; ${ms.toFixed(1)} ms`]);
    }
    const idle = () => costOf(IDLE_SECONDS, () => sleep(IDLE_SECONDS * 1000));
    rows.push(['PostgreSQL: an idle replica, each second', (await idle()).text]);
    await call('gated', 'echo', { text: 'waits' });
    rows.push(['PostgreSQL: the same, while a request waits', (await idle()).text]);
    await replica.stop();
    return rows;
  } finally {
    await postgres.remove();
  }
}
