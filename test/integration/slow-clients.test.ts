import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { mailApp, mailSandbox } from '../support/mail.js';
import { MODERN_HEADERS, MODERN_META, post, toolCall } from '../support/raw.js';
import { APPROVER_TOKEN, fixture } from '../support/sandbox.js';
import { withTimeLimits } from '../support/time-limits.js';
import { httpText, postText, rawClient, readToEnd } from '../support/wire.js';

const MIB = 1 << 20;
const FLOOD = 100; // calls of half a MiB each way: more than any buffer on the way holds
const HUGE = 14 * MIB;
const ECHO = { id: 'echo', parameters: {} };

const viaSdk = (call) => ({ ...call, params: { ...call.params, unheardOf: true } });
const PATHS = {
  fast: (app, input) => postText(app, toolCall(input)),
  'older SDK': (app, input) => postText(app, viaSdk(toolCall(input))),
  'modern SDK': (app, input) => postText(app, viaSdk(toolCall(input, 1, MODERN_META)), MODERN_HEADERS),
};
const line = (message) => `${JSON.stringify(message)}\n`;
const bulk = (counter, bytes, padding = '') => ({ id: 'bulk', parameters: { counter, bytes, padding } });
const flood = (counter) => bulk(counter, MIB / 2, 'x'.repeat(MIB / 2));
const chatter = toolCall({ id: 'chatter', parameters: { counter: 'chatter', steps: FLOOD, bytes: MIB } }, 1, {
  progressToken: 1,
});
const occurrences = (text, part) => text.split(part).length - 1;

async function gateway() {
  const box = withTimeLimits(mailSandbox({ apps: [mailApp(), fixture('probe.ts')] }));
  const server = await box.serve();
  const runs = (counter) => (existsSync(box.path(counter)) ? box.read(counter).length : 0);
  const invoke = async (app, input) => {
    const { result } = (await post(`${server.url}/apps/${app}/mcp`, toolCall(input))).body;
    return JSON.parse(result.content[0].text);
  };
  const statusOf = async (id) => box.query('select status from tasks where id = ?', id)[0].status;
  return {
    ...server,
    box,
    runs,
    invoke,
    send: (text) => rawClient(server.url, text),
    sentTo: (to) => box.outbox().filter((mail) => mail.to === to).length,
    reaches: (id, status) => expect.poll(() => statusOf(id)).toBe(status),
    /** While this is open, gated calls are held. It never reads past its first event. */
    async openConsole() {
      const text = httpText('GET /api/events', { authorization: `Bearer ${APPROVER_TOKEN}` });
      await once(await rawClient(server.url, text), 'readable');
    },
    async nextRequest() {
      await expect.poll(server.waiting).toHaveLength(1);
      return (await server.waiting())[0].id;
    },
    /** The number of runs, once the gateway has stopped taking calls. */
    async runsAtRest(counter) {
      await expect.poll(() => runs(counter)).toBeGreaterThan(0);
      for (let seen = 0; seen !== runs(counter); await sleep(400)) seen = runs(counter);
      return runs(counter);
    },
  };
}

/** `call` sends a gated call, and gives the way to vanish. `findAgain` gets its reply afterwards. */
async function vanishAround(gate, name, call, findAgain) {
  for (const moment of ['held', 'running']) {
    const to = `${name} ${moment}`;
    const input = { id: 'send', parameters: { to, holdUntil: gate.box.path(to) } };
    const vanish = await call(input);
    const id = await gate.nextRequest();
    if (moment === 'held') await vanish(moment);
    expect(gate.sentTo(to)).toBe(0);
    await gate.approve(id);
    await expect.poll(() => gate.sentTo(to)).toBe(1);
    if (moment === 'running') await vanish(moment);
    gate.box.write(to, '');
    await gate.reaches(id, 'completed');

    const { runId, text } = await findAgain(input, id);
    expect([runId, text.split('\n')[0]], to).toEqual([id, `Sent to ${to}.`]);
    expect(gate.sentTo(to)).toBe(1);
    const events = () =>
      gate.box.query('select event from audit where "taskId" = ?', id).map(({ event }) => event);
    await expect.poll(events).toEqual(expect.arrayContaining(['call', 'approve', 'dispatch']));
  }
}

describe('HTTP', () => {
  test('a client that vanishes runs nothing by halves, and finds its result by asking again', async () => {
    const gate = await gateway();
    const half = await gate.send(PATHS.fast('mail', { id: 'send', parameters: { to: 'half' } }).slice(0, -1));
    expect(await readToEnd(half.end())).toMatch(/^HTTP\/1.1 400/);
    expect(await gate.waiting()).toEqual([]);

    await gate.openConsole();
    for (const [name, text] of Object.entries(PATHS)) {
      const call = async (input) => {
        const socket = await gate.send(text('mail', input));
        return () => readToEnd(socket.end());
      };
      await vanishAround(gate, name, call, async (input) => {
        let heard = '';
        for await (const chunk of await gate.send(text('mail', input))) {
          heard += chunk;
          if (/"result".*\}\s*$/s.test(heard) || heard.endsWith('0\r\n\r\n')) break;
        }
        const reply = JSON.parse(/^(?:data: )?(\{.*)$/m.exec(heard)[1]).result.structuredContent;
        expect(reply.repeated).toBe(true);
        return reply;
      });
    }
  });

  test('a reply counts as collected only once all of it was sent', async () => {
    const gate = await gateway();
    const canAsk = { ...MODERN_META, 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
    const ways = [
      ['fast', (input) => toolCall(input)],
      ['eliciting', (input) => toolCall(input, 1, canAsk), MODERN_HEADERS],
      ['older SDK', (input) => viaSdk(toolCall(input))],
      ['modern SDK', (input) => viaSdk(toolCall(input, 1, MODERN_META)), MODERN_HEADERS],
    ];
    for (const [name, message, headers] of ways) {
      const input = { ...bulk(name, HUGE), id: 'gatedBulk' };
      const { runId } = await gate.invoke('probe', input);
      await gate.approve(runId);
      await gate.reaches(runId, 'completed');
      const socket = await gate.send(postText('probe', message(input), headers));
      for await (const chunk of socket) if (chunk.includes('"result"')) break; // which closes the connection
      const { body } = await post(`${gate.url}/apps/probe/mcp`, message(input), headers);
      expect(body.result.content[0].text.slice(0, 100), name).toContain(runId);
      const { status, runId: next } = await gate.invoke('probe', input);
      expect([status, next === runId, gate.runs(name)], name).toEqual(['needs-approval', false, 1]);
    }
  });

  test('a slow client holds up neither others nor a shutdown, and nothing piles up for it', async () => {
    const gate = await gateway();
    await gate.openConsole();
    const text = postText('probe', toolCall(ECHO), { connection: 'close' });
    const [slow] = await Promise.all([gate.send(text.slice(0, -5)), gate.send(text.slice(0, -5))]);

    for (const name of ['fast', 'modern SDK']) {
      await gate.send(PATHS[name]('probe', flood(name)).repeat(FLOOD));
      expect(await gate.runsAtRest(name), name).toBeLessThan(FLOOD / 2);
    }

    const deaf = await gate.send(postText('probe', chatter, { connection: 'close' }));
    await expect.poll(() => gate.runs('chatter')).toBe(1);
    const heard = await readToEnd(deaf);
    expect(occurrences(heard, 'notifications/progress')).toBeLessThan(FLOOD / 2);
    expect(heard.slice(-1000)).toContain('Done.');

    expect((await gate.invoke('probe', ECHO)).status).toBe('success');
    slow.write(text.slice(-5));
    expect(await readToEnd(slow)).toMatch(/^HTTP\/1.1 200.*success/s);
    gate.child.kill();
    expect(await gate.exited).toMatchObject({ code: 0 });
  });

  test('a client that stalls is cut off, but not one whose call is slow', async () => {
    const gate = await gateway();
    gate.box.limit({ stalledClientMs: 300 });
    const silent = await gate.send(PATHS.fast('probe', bulk('silent', 1)).slice(0, -1));
    expect(await readToEnd(silent)).toMatch(/^HTTP\/1.1 408.*nothing was run. Send it again/s);
    expect(gate.runs('silent')).toBe(0);

    const deaf = await gate.send(PATHS.fast('probe', bulk('deaf', HUGE)));
    // Only a write tells a client that does not read that it was cut off.
    await expect.poll(() => deaf.write('\r\n') && deaf.writable, { interval: 1000 }).toBe(false);

    expect((await gate.invoke('mail', { id: 'echo', parameters: { value: 1, ms: 900 } })).status).toBe(
      'success',
    );
  });
});

describe('stdio', () => {
  test('a client that vanishes runs nothing by halves, and finds its result by its id', async () => {
    const gate = await gateway();
    const half = gate.box.start('stdio', 'mail');
    half.child.stdin.end(line(toolCall({ id: 'send', parameters: { to: 'half' } })).slice(0, -2));
    expect(await half.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('not valid JSON') });
    expect(await gate.waiting()).toEqual([]);

    await gate.openConsole();
    let lastExit = Promise.resolve();
    const call = async (input) => {
      const { child, exited } = gate.box.start('stdio', 'mail');
      lastExit = exited;
      child.stdin.write(line(toolCall(input)));
      return (moment) => {
        child.stdout.destroy();
        child.stdin.destroy();
        return moment === 'held' && exited; // a running call keeps its process
      };
    };
    // The next connection is another caller, which has only the task's id.
    await vanishAround(gate, 'stdio', call, async (_input, task) => {
      await lastExit;
      return gate.invoke('mail', { id: 'gatehouse.task', parameters: { task } });
    });
  });

  test('a client that never reads does not hold up a shutdown', async () => {
    const gate = await gateway();
    const { child } = gate.box.start('stdio', 'probe');
    child.stdout.pause();
    child.stdin.write(line(toolCall(bulk('unread', MIB))));
    await expect.poll(() => gate.runs('unread')).toBe(1);
    child.kill();
    await expect.poll(() => child.exitCode).toBe(0);
  });

  test('a client that does not read is not read either, and then gets every reply', async () => {
    const gate = await gateway();
    const { child, output, exited } = gate.box.start('stdio', 'probe');
    child.stdout.pause();
    child.stdin.write(line(chatter));
    await expect.poll(() => gate.runs('chatter')).toBe(1);
    for (let id = 2; id < 12; id++) child.stdin.write(line(toolCall(flood('unread'), id)));
    await sleep(400);
    expect(gate.runs('unread')).toBe(0);

    child.stdout.resume();
    await expect.poll(() => gate.runs('unread')).toBe(10);
    child.stdin.end();
    expect((await exited).code).toBe(0);
    expect(occurrences(output.stdout, '"result"')).toBe(11);
    expect(occurrences(output.stdout, 'notifications/progress')).toBeLessThan(FLOOD / 2);
  });
});
