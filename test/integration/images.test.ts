import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { replyOf } from '../support/clients.js';
import { appOf, BOB, decide, embeddedHost, gate, resultOf } from '../support/host.js';
import { CONTRACTS, KEY, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';

const png = await solid().png().toBuffer();
const succeed = (image = png) => [200, CONTRACTS.openai.success(image)];
const svgOf = (content = '', size = 'width="8" height="4"') =>
  `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${content}</svg>`;
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe('render', () => {
  test('draws at a size and on a background, with no provider', async () => {
    const agent = await sandbox().stdio('images');
    const result = await agent.result('render', {
      svg: svgOf('<rect width="4" height="4" fill="red"/>'),
      width: 800,
      background: 'blue',
    });
    const { data } = replyOf(result);
    expect([result.structuredContent, result.content[1].type, hashOf(readFileSync(data.path))]).toEqual([
      undefined,
      'image',
      data.sha256,
    ]);
    const pixels = await sharp(data.path).removeAlpha().raw().toBuffer();
    // A sharp edge shows that it was drawn at this size, and not enlarged.
    expect([data.width, data.height, ...pixels.subarray(399 * 3, 401 * 3)]).toEqual([
      800, 400, 255, 0, 0, 0, 0, 255,
    ]);
    expect(
      (
        await agent.invoke('render', {
          svg: svgOf('<text y="4">Plain &amp; simple [H]</text><a href="https://example.com"/>'),
        })
      ).status,
    ).toBe('success');
  });

  test('draws SVGs as models and design tools write them', async () => {
    const agent = await sandbox().stdio('images');
    const webp = `data:image/webp;base64,${(await solid(8, 4, 'red').webp({ lossless: true }).toBuffer()).toString('base64')}`;
    const red = '<rect width="8" height="4" fill="red"/>';
    const drawings = [
      { svg: svgOf(`<image width="8" height="4" xlink:href="${webp}"/>`) },
      { svg: svgOf(`<switch><foreignObject>text</foreignObject>${red}</switch><foreignObject/>`) },
      { svg: '<svg viewBox="0 0 1 0.5" style="background: red"><title>a&nbsp;b</title></svg>', width: 8 },
      {
        svg: `<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]><svg xmlns="&ns;" width="8" height="4"><style>/* @import */</style>${red}</svg>`,
        background: 'none',
      },
    ];
    for (const drawing of drawings) {
      const { data, text } = await agent.invoke('render', drawing);
      expect(data, text).toMatchObject({ width: 8, height: 4 });
      expect(
        [...(await sharp(data.path).ensureAlpha().raw().toBuffer()).subarray(0, 4)],
        drawing.svg,
      ).toEqual([255, 0, 0, 255]);
    }
  });

  test('refuses what it would not draw as asked', async () => {
    const box = sandbox();
    const agent = await box.stdio('images');
    const cases = [
      [{ svg: '<svg' }, 'not well-formed'],
      [{ svg: svgOf('<text><textPath href="#p">a</textPath></text>') }, '<textPath> is not supported'],
      [{ svg: svgOf('<rect style="fill: var(--c)"/>') }, 'var() is not supported'],
      [{ svg: svgOf('<image href="data:image/png;base64,AAAA"/>') }, 'not a whole image'],
      [{ svg: svgOf('', 'width="100000" height="100000"') }, 'limited to 8192'],
      [{ svg: svgOf(), width: 8000, height: 8000 }, 'limited to 8192'],
      [{ svg: svgOf(), background: 'plaid' }, 'plaid'],
      [{ svg: svgOf(`<image href="file://${box.write('private.png', png)}"/>`) }, 'nothing is loaded'],
      [{ svg: svgOf('<style>@import "x.css";</style>') }, 'nothing is loaded'],
      [
        {
          svg: `<!DOCTYPE svg [<!ENTITY x SYSTEM "${box.path('private.png')}">]>${svgOf('<text>&x;</text>')}`,
        },
        'entities',
      ],
      [{ svg: svgOf('<text y="4">a&#x379;</text>') }, 'No installed font has \u0379 (U+379),'],
    ];
    for (const [parameters, cause] of cases) {
      expect(await agent.invoke('render', parameters)).toMatchObject({
        text: expect.stringContaining(cause),
        error: { code: 'INVALID_PARAMETERS' },
      });
    }
  });
});

test('with no provider or no key, generate says what to do and asks nobody; a saved key serves', async () => {
  const none = await sandbox().json('call', 'images', 'generate', 'prompt=p');
  expect(none).toMatchObject({
    text: expect.stringMatching(/"provider": "openai".*render/),
    error: { code: 'CAPABILITY_UNAVAILABLE', disposition: 'not_dispatched' },
  });

  const { box } = await studio(
    'minimax',
    () => succeed(),
    { images: { apiKey: undefined }, rules: { 'images/*': 'allow' } },
    { GATEHOUSE_SECRET_KEY: 'k' },
  );
  expect((await box.json('call', 'images', 'generate', 'prompt=p')).text).toContain('--secret apiKey');
  const saving = box.start('config', 'images', '--secret', 'apiKey');
  saving.child.stdin.end(KEY);
  await saving.exited;
  expect((await box.json('call', 'images', 'generate', 'prompt=p')).status).toBe('success');

  const elsewhere = await studio('openai', () => succeed(), {
    images: { apiKey: undefined },
    approvals: { mode: 'auto' },
  });
  await box.run('call', 'images', 'generate', 'prompt=p', '--config', elsewhere.box.path('mcp.config.json'));
  expect(elsewhere.provider.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('a 4096×4096 noise PNG reaches a stdio client in under 1 MB, and its file is whole', SLOW, async () => {
  const noise = await sharp(randomBytes(4096 * 4096 * 3), { raw: { width: 4096, height: 4096, channels: 3 } })
    .png({ compressionLevel: 0 })
    .toBuffer();
  const { box } = await studio('openai', () => succeed(noise), { approvals: { mode: 'auto' } });
  const agent = await box.stdio('images');
  const result = await agent.result('generate', { prompt: 'noise' });
  const { data } = replyOf(result);
  expect(JSON.stringify(result).length).toBeLessThan(600_000);
  expect([data.width, data.sha256, hashOf(readFileSync(data.path))]).toEqual([
    4096,
    hashOf(noise),
    hashOf(noise),
  ]);
  await expect(agent.client.readResource({ uri: data.uri })).rejects.toThrow(data.path);
});

test('ten requests at once, in two processes, against a budget of three submit three', async () => {
  const { provider, box } = await studio('openai', () => succeed(), {
    approvals: { mode: 'full' },
    images: { dailyBudget: 3 },
  });
  const agents = await Promise.all([box.stdio('images'), box.stdio('images')]);
  const replies = await Promise.all(
    Array.from({ length: 10 }, (_, n) => agents[n % 2].invoke('generate', { prompt: `p${n}` })),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([
    ...Array(7).fill('needs-approval'),
    ...Array(3).fill('success'),
  ]);
  expect(provider.requests).toHaveLength(3);
  expect((await box.json('approvals')).approvals[0]).toMatchObject({
    rule: 'daily budget spent',
    remember: [],
  });
});

test('cancelling stops the wait, warns of the charge, and keeps a late image', async () => {
  const { opened, open } = gate();
  const { provider, box } = await studio('openai', () => opened.then(() => succeed()), {
    approvals: { mode: 'auto' },
  });
  const agent = await box.stdio('images');
  const waiting = agent.invoke('generate', { prompt: 'slow' });
  await expect.poll(() => provider.requests).toHaveLength(1);
  const [{ id }] = (await agent.invoke('gatehouse.tasks')).data.tasks;
  await agent.invoke('gatehouse.cancel', { task: id });
  expect(await waiting).toMatchObject({
    text: expect.stringContaining('may still finish the work, and charge'),
    error: { code: 'CANCELLED' },
  });
  open();
  await expect
    .poll(async () => (await agent.invoke('list')).data.images)
    .toMatchObject([{ id, prompt: 'slow' }]);
});

test('an image can be listed, shown, read as a resource and exported, overwriting nothing', async () => {
  const { box } = await studio('openai', () => succeed());
  const [agent, hub] = await Promise.all([box.stdio('images'), box.stdio()]);
  const { id, uri, path: stored } = (await agent.invoke('render', { svg: svgOf() })).data;
  expect((await agent.result('get', { id })).content[1].data).toBe(readFileSync(stored, 'base64'));
  expect((await agent.client.listResources()).resources).toMatchObject([{ uri }]);
  for (const { client } of [agent, hub])
    expect((await client.readResource({ uri })).contents[0].blob).toBe(readFileSync(stored, 'base64'));

  box.write('outside/private.png', png);
  symlinkSync(box.path('outside'), box.path('root/link'));
  for (const reference of [
    'http://127.0.0.1:1/a.png',
    '../outside/private.png',
    'link/private.png',
    `${box.home}/gatehouse.db`,
    '.keep',
  ]) {
    expect(
      (await agent.invoke('generate', { prompt: 'p', references: [reference] })).error.disposition,
      reference,
    ).toBe('not_dispatched');
  }
  expect((await agent.invoke('export', { id, path: 'link/a.png' })).error.code).toBe('PERMISSION_REQUIRED');

  const [first, second] = await Promise.all(
    ['art/a.png', 'b.png'].map((path) => agent.invoke('export', { id, path })),
  );
  expect(existsSync(box.path('root/art'))).toBe(false);
  box.write('root/b.png', 'mine');
  await Promise.all([box.approve(first.runId), box.approve(second.runId)]);
  expect([(await agent.wait(first.runId)).status, (await agent.wait(second.runId)).error.code]).toEqual([
    'success',
    'STALE_PLAN',
  ]);
  expect([readFileSync(box.path('root/art/a.png')), box.read('root/b.png')]).toEqual([
    readFileSync(stored),
    'mine',
  ]);
  expect((await agent.invoke('export', { id, path: 'art/a.png' })).text).toContain('exists already');
});

describe("an app's own code", () => {
  function painter(generate, options) {
    const embedded = embeddedHost(options);
    const noop = { noop: { description: 'Nothing.', run: () => ({}) } };
    for (const id of ['demo', 'other'])
      embedded.host.add(appOf(noop, { id, permissions: ['sitoo_image:generate'] }));
    embedded.host.add(appOf(noop, { id: 'plain' }));
    embedded.host.registerImages({
      id: 'local',
      model: 'm',
      endpoint: '',
      aspectRatios: ['1:1'],
      resolutions: ['1K'],
      maxReferences: 1,
      plan: () => '64x64',
      generate,
    });
    return embedded;
  }

  test('needs the permission, and sees each status of its task', async () => {
    const [sent, answered] = [gate(), gate()];
    const { host } = painter((_job, { onSubmitted }) =>
      sent.opened
        .then(onSubmitted)
        .then(() => answered.opened)
        .then(() => png),
    );
    expect(() => host.images('plain')).toThrow('sitoo_image:generate');
    expect((await host.call('demo', 'images.generate', { prompt: 'p' })).error.code).toBe(
      'UNKNOWN_CAPABILITY',
    );

    const images = host.images('demo');
    const { id, status } = await images.generate({ prompt: 'A cat' }, 'once');
    const statusNow = async () => (await images.generate({ prompt: 'A cat' }, 'once')).status;
    expect(status).toBe('needs-approval');
    await decide(host, id);
    await expect.poll(statusNow).toBe('submitting');
    sent.open();
    await expect.poll(statusNow).toBe('running');
    answered.open();
    await resultOf(host, id);
    expect(await images.listTasks()).toMatchObject([
      { id, status: 'completed', artifacts: [{ id, stored: true }] },
    ]);
    expect((await images.getArtifact(id)).dataUrl).toBe(`data:image/png;base64,${png.toString('base64')}`);
  });

  test("sees no other app's or account's images, and has a budget of its own that comes back", async () => {
    const { host, world } = painter(async () => png, { mode: 'auto', dailyImageBudget: 1 });
    const asks = async (appId, prompt) =>
      (await host.images(appId).generate({ prompt })).status === 'needs-approval';
    const { id } = await host.images('demo').generate({ prompt: 'mine' });
    await resultOf(host, id);
    const { uri } = (await host.images('demo').getImage(id)).data;
    const { scope } = world;
    for (const [appId, account] of [
      ['other', scope],
      ['demo', BOB],
    ]) {
      world.scope = account;
      const images = host.images(appId);
      expect([await images.listTasks(), (await images.listImages()).images]).toEqual([[], []]);
      for (const attempt of [
        images.getTask,
        images.getArtifact,
        images.getImage,
        () => images.generate({ prompt: 'p', references: [id] }),
      ]) {
        await expect(attempt(id)).rejects.toMatchObject({ code: 'INVALID_TASK' });
      }
      expect((await host.read(appId, 'resources/read', { uri }, {})).status).toBe('error');
      expect(await asks(appId, 'first')).toBe(false);
    }
    world.scope = scope;
    expect(await asks('demo', 'second')).toBe(true);
    world.skew = 86_401_000;
    expect(await asks('demo', 'third')).toBe(false);
    await host.images('demo').getTask(id);
    expect((await host.images('demo').generate({ prompt: 'mine' })).id).not.toBe(id);
  });
});
