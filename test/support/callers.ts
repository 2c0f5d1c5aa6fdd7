import { mkdirSync } from 'node:fs';
import { request as forward } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { connectHttp } from './clients.js';
import { start } from './processes.js';
import { AGENT_TOKEN, APPROVER_TOKEN, builtFixture, CLI, sandbox } from './sandbox.js';
import { onPostgres } from './store.js';
import { linesOf, listening, official } from './upstreams.js';

export const STEPS = { command: process.execPath, args: [builtFixture('step-server')] };

/** What the step server notes when these steps run one after another. */
export const inTurn = (...names) => names.flatMap((name) => [`start ${name}`, `end ${name}`]);

/** A sandbox with the step server as `one` and `two`, and the official filesystem server on ~/root as `files`. */
export function stepSandbox(config = {}) {
  const box = sandbox({
    apps: [],
    mcpServers: { one: STEPS, two: STEPS, files: official('filesystem', '~/root') },
    rules: { '*/look': 'allow' },
    ...config,
  });
  const folder = (name) => {
    mkdirSync(box.path(name), { recursive: true });
    return box.path(name);
  };
  folder('root');
  const steps = () => linesOf(box, 'steps');
  const startIn = (cwd, ...args) => start(process.execPath, [CLI, ...args], { env: box.env, cwd });
  return {
    ...box,
    folder,
    steps,
    startIn,
    callIn: async (cwd, ...args) => JSON.parse((await startIn(cwd, 'call', ...args, '--json').exited).stdout),
    started: (name) => expect.poll(steps).toContain(`start ${name}`),
    release: (name) => box.write(`release-${name}`, ''),
    /** What `gatehouse approve` shows before it asks. Nothing is decided. */
    async review(id) {
      const terminal = box.terminal('approve', id);
      await terminal.see('Approve?');
      return terminal.output.stdout;
    },
  };
}

/** An address that never gives two messages in a row to the same replica. */
export async function balancerOf(replicas) {
  let turn = 0;
  const { url: address } = await listening((request, response) => {
    const { method, headers, url } = request;
    const replica = replicas[method === 'POST' ? turn++ % replicas.length : 0];
    const onward = forward(`${replica.url}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, connection: 'close' })),
    );
    request.pipe(onward).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
  });
  return address;
}

/** Reads the event stream as a console does, so that gated calls are held. Returns a function that closes it. */
export async function openConsole({ url }) {
  const response = await fetch(`${url}/api/events`, {
    headers: { authorization: `Bearer ${APPROVER_TOKEN}` },
  });
  const events = response.body.getReader();
  await events.read();
  const close = () => events.cancel().catch(() => undefined); // the server may have gone first
  onTestFinished(close);
  return close;
}

/** Approves requests as they were listed, top to bottom. Gives the HTTP status of each decision. */
export async function approveBatch(servers, requests) {
  const statuses = [];
  for (const [index, { id, digest }] of requests.entries()) {
    const { api } = servers[index % servers.length];
    statuses.push((await api(`/approvals/${id}`, { decision: 'approve', digest })).status);
  }
  return statuses;
}

/** A client of the hub, whose methods take the app's id first. */
function onHub(agent) {
  const call = (app, id, parameters, options) => agent.invoke(id, parameters, { app }, options);
  return {
    ...agent,
    call,
    wait: (app, task) => agent.wait(task, { app }),
    /** Makes a call that must become a request of its own, and gives its id. */
    async ask(...sent) {
      const reply = await call(...sent);
      expect([reply.status, reply.repeated], reply.text).toEqual(['needs-approval', undefined]);
      return reply.runId;
    },
  };
}

/**
 * Windows and their approver. On SQLite, each window has a stdio gateway of its own. On PostgreSQL, each window's
 * requests alternate between two replicas.
 */
export async function deployment(box = stepSandbox()) {
  const servers = await Promise.all(Array.from({ length: onPostgres() ? 2 : 1 }, () => box.serve()));
  const [server] = servers;
  let windows = 0;
  async function window(line = '1.x') {
    if (!onPostgres()) return onHub(await box.stdio(undefined, { line }));
    // The newer protocol has no session label, so only their names tell its windows apart.
    const name = line === '1.x' ? undefined : `window-${++windows}`;
    return onHub(await connectHttp(`${await balancerOf(servers)}/mcp`, { token: AGENT_TOKEN, line, name }));
  }
  const statusOf = async (id) => (await server.api(`/tasks/${id}`)).body.status;
  return {
    box,
    server,
    servers,
    window,
    statusOf,
    approve: async (...ids) => {
      const requests = await Promise.all(ids.map(server.request));
      expect(await approveBatch(servers, requests)).toEqual(ids.map(() => 200));
    },
    /** Waits as an approver does, which does not collect the result. */
    completed: (id) => expect.poll(() => statusOf(id)).toBe('completed'),
  };
}
