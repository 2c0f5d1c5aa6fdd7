import { expect, test } from 'vitest';
import { approveBatch, deployment, inTurn, openConsole } from '../support/callers.js';
import { LINES } from '../support/clients.js';
import { appOf, counting, decide, embeddedHost, gate } from '../support/host.js';
import { studio } from '../support/image-providers.js';

const TYPE = ['one', 'step', { name: 'type' }];

test('writing off, on and off again is three calls, and leaves off', async () => {
  const { box, window, approve } = await deployment();
  const agent = await window();
  const path = box.path('root/settings');
  const ids = [];
  for (const content of ['debug=off', 'debug=on', 'debug=off'])
    ids.push(await agent.ask('files', 'write_file', { path, content }));
  expect(new Set(ids).size).toBe(3);
  await approve(...ids);
  for (const id of ids) expect((await agent.wait('files', id)).status).toBe('success');
  expect(box.read('root/settings')).toBe('debug=off');
});

test("a read that nobody collected is not another client's answer", async () => {
  const { box, window, approve, completed } = await deployment();
  const [first, second] = await Promise.all([window(), window()]);
  const path = box.write('root/note', 'old');
  const uncollected = await first.ask('files', 'read_text_file', { path });
  await approve(uncollected);
  await completed(uncollected);

  const write = await second.ask('files', 'write_file', { path, content: 'new' });
  await approve(write);
  await second.wait('files', write);
  const read = await second.ask('files', 'read_text_file', { path });
  await approve(read);
  expect((await second.wait('files', read)).data).toEqual({ content: 'new' });
  expect(await first.call('files', 'read_text_file', { path })).toMatchObject({
    runId: uncollected,
    repeated: true,
    data: { content: 'old' },
  });
});

test("the same call from two windows is two requests, and one's denial or cancel leaves the other", async () => {
  const { box, server, window, approve } = await deployment();
  const [first, second] = await Promise.all([window(), window()]);
  const refusals = {
    DENIED: (id) => server.approve(id, { decision: 'deny' }),
    CANCELLED: (task) => first.call('one', 'gatehouse.cancel', { task }),
  };
  for (const [code, refuse] of Object.entries(refusals)) {
    const [refused, kept] = [await first.ask(...TYPE), await second.ask(...TYPE)];
    expect(kept).not.toBe(refused);
    await refuse(refused);
    await approve(kept);
    expect((await first.wait('one', refused)).error.code).toBe(code);
    expect((await second.wait('one', kept)).status).toBe('success');
  }
  expect(box.steps()).toEqual(inTurn('type', 'type'));
});

test('after "always allow", three identical calls at once are three runs', async () => {
  const { box, server, window, completed } = await deployment();
  const [asker, other] = await Promise.all([window(), window()]);
  const runs = () => box.steps().filter((line) => line === 'end type').length;
  const thrice = (agent) => Promise.all([1, 2, 3].map(() => agent.call(...TYPE)));
  const uncollected = await asker.ask(...TYPE);
  await server.approve(uncollected, { remember: 'always' });
  await completed(uncollected);

  const replies = await thrice(other);
  expect(replies.map(({ status, repeated }) => [status, repeated])).toEqual(
    Array(3).fill(['success', undefined]),
  );
  expect(runs()).toBe(1 + 3);

  // The window that asked is still owed one result, and no more than one.
  const own = await thrice(asker);
  expect(own.map(({ status }) => status)).toEqual(Array(3).fill('success'));
  expect(own.filter(({ repeated }) => repeated)).toMatchObject([{ runId: uncollected }]);
  expect(runs()).toBe(1 + 3 + 2);
});

test.for(LINES)(
  'a %s client that sends its latest call again gets the same request, then its result once',
  async (line) => {
    const { box, window, approve, completed } = await deployment();
    const agent = await window(line);
    const runId = await agent.ask(...TYPE);
    expect(await agent.call(...TYPE)).toMatchObject({ status: 'needs-approval', runId, repeated: true });

    await agent.discover({ app: 'two' });
    await agent.call('one', 'gatehouse.tasks');
    await agent.call('one', 'gatehouse.task', { task: runId });
    await approve(runId);
    await completed(runId);
    const result = await agent.call(...TYPE);
    expect(result).toMatchObject({ status: 'success', runId, repeated: true });
    expect(result.text).toContain('Did type.');
    expect(result.text).toMatch(/\bran\b.*\d.*once more/s);

    expect(await agent.ask(...TYPE)).not.toBe(runId);
    expect(box.steps()).toEqual(inTurn('type'));
  },
);

test.for(LINES)(
  'any other call of a %s client, even an allowed one, ends the chance to repeat',
  async (line) => {
    const { window, approve, completed } = await deployment();
    const [agent, other] = await Promise.all([window(line), window(line)]);
    const ids = [await agent.ask(...TYPE)];
    await other.call('one', 'look');
    expect(await agent.call(...TYPE)).toMatchObject({ runId: ids[0], repeated: true });

    // Discovery takes a turn of the balancer, so the three calls meet the replicas in each way.
    for (const [before, after] of [
      [false, false],
      [true, false],
      [false, true],
      [true, true],
    ]) {
      await approve(ids.at(-1));
      await completed(ids.at(-1));
      if (before) await agent.discover();
      expect((await agent.call('two', 'look')).status).toBe('success');
      if (after) await agent.discover();
      ids.push(await agent.ask(...TYPE));
    }
    await agent.call('two', 'look');
    ids.push(await agent.ask(...TYPE));
    expect(new Set(ids).size).toBe(6);
  },
);

test.for(LINES)(
  'while a call of a %s client is held, the same call is another; once it broke off, it is a repeat',
  async (line) => {
    const { box, server, servers, window, approve, completed } = await deployment();
    const agent = await window(line);
    await openConsole(server);
    const held = [];
    for (const count of [1, 2, 3]) {
      held.push(agent.call(...TYPE));
      await expect.poll(server.waiting).toHaveLength(count);
    }
    await approveBatch(servers, await server.waiting());
    const replies = await Promise.all(held);
    expect(replies.map(({ status, repeated }) => [status, repeated])).toEqual(
      Array(3).fill(['success', undefined]),
    );

    const impatience = new AbortController();
    const broken = agent.call('one', 'step', { name: 'click' }, { signal: impatience.signal });
    await expect.poll(server.waiting).toHaveLength(1);
    const [{ id }] = await server.waiting();
    impatience.abort();
    await expect(broken).rejects.toThrow();
    await box.review(id); // a person reads it, and meanwhile the gateway hears that the client gave up
    await approve(id);
    await completed(id);
    expect(await agent.call('one', 'step', { name: 'click' })).toMatchObject({
      status: 'success',
      runId: id,
      repeated: true,
    });
    expect(box.steps()).toEqual(inTurn('type', 'type', 'type', 'click'));
  },
);

test('a result is kept for a repeat for ten minutes after the call ended', async () => {
  const { host, world } = embeddedHost();
  const runs = [];
  host.add(appOf({ pay: counting(runs, { requiresConfirmation: true }) }));
  const pay = (client) => host.call('demo', 'pay', {}, { client });
  const [prompt, late] = [await pay('prompt'), await pay('late')];
  world.skew = 4 * 60_000;
  for (const { runId } of [prompt, late]) await decide(host, runId);
  await expect.poll(() => host.listTasks()).toMatchObject(Array(2).fill({ status: 'completed' }));

  world.skew += 8 * 60_000;
  expect(await pay('prompt')).toMatchObject({ status: 'success', runId: prompt.runId, repeated: true });
  world.skew += 2 * 60_000;
  expect((await pay('late')).status).toBe('needs-approval');
  expect(runs).toHaveLength(2);
});

test('while a repeat is held, the same call is another, also after the request was adopted', async () => {
  const gone = embeddedHost();
  const { host } = embeddedHost({ root: gone.root });
  const app = appOf({ pay: counting([], { requiresConfirmation: true }) });
  for (const each of [gone.host, host]) each.add(app);
  const { runId } = await gone.host.call('demo', 'pay', {}, { client: 'agent' });
  await gone.host.close();

  const [held, released] = [gate(), gate()];
  async function hold(reply) {
    held.open();
    await released.opened;
    return reply;
  }
  const repeat = host.call('demo', 'pay', {}, { client: 'agent', hold });
  await held.opened;
  const another = await host.call('demo', 'pay', {}, { client: 'agent' });
  released.open();
  expect(await repeat).toMatchObject({ runId, repeated: true });
  expect(another.runId).not.toBe(runId);
});

test('a paid call that repeats an unknown outcome asks, whoever sends it', async () => {
  const { box, provider } = await studio('openai', (_prompt, response) => void response.destroy(), {
    approvals: { mode: 'auto' },
  });
  const { window } = await deployment(box);
  const [first, second] = await Promise.all([window(), window()]);
  const generate = ['images', 'generate', { prompt: 'A cat' }];
  expect((await first.call(...generate)).error.disposition).toBe('unknown_after_dispatch');
  expect(await second.ask(...generate)).not.toBe(await first.ask(...generate));
  expect(provider.requests).toHaveLength(1);
});
