import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { replyOf } from './support/clients.js';
import { appOf, decide, embeddedHost, resultOf } from './support/host.js';
import { imageServer, solid } from './support/image-server.js';
import { sandbox } from './support/sandbox.js';

const KEY = 'sk-test-key-123';
const PROMPT = { prompt: 'A gatehouse at dusk', aspectRatio: '16:9' };

async function studio(answer, config = {}) {
  const provider = await imageServer(answer);
  const images = {
    provider: 'openai',
    model: 'test-model',
    baseUrl: provider.baseUrl,
    apiKey: '${IMAGE_KEY}',
  };
  const server = await sandbox({ apps: ['images'], images, ...config }, { IMAGE_KEY: KEY }).serve();
  return { provider, server, agent: await server.connect('images') };
}

test('render needs no provider, and generate says how to get one without asking anybody', async () => {
  const box = sandbox({ apps: ['images'] });
  const agent = await box.stdio('images');
  const result = await agent.result('render', {
    svg: '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="4"><rect width="8" height="4" fill="red"/></svg>',
  });
  const { data } = replyOf(result);
  expect(result.structuredContent).toBeUndefined();
  expect(result.content[1]).toMatchObject({ type: 'image', mimeType: 'image/png' });
  expect(createHash('sha256').update(readFileSync(data.path)).digest('hex')).toBe(data.sha256);
  expect([...(await sharp(data.path).raw().toBuffer()).subarray(0, 4)]).toEqual([255, 0, 0, 255]);
  expect((await agent.invoke('render', { svg: '<svg' })).text).toContain('could not be drawn');

  const refused = await agent.invoke('generate', PROMPT);
  expect(refused.error).toMatchObject({ code: 'CAPABILITY_UNAVAILABLE', disposition: 'not_dispatched' });
  expect(refused.text).toMatch(/"provider": "openai".*render/);
  expect((await box.json('approvals')).approvals).toEqual([]);
});

test('a paid image is shown to the approver, sent once, and stored as a PNG', async () => {
  const jpeg = await solid().jpeg().toBuffer();
  const { provider, server, agent } = await studio(() => [
    200,
    { data: [{ b64_json: jpeg.toString('base64') }] },
  ]);
  const { runId } = await agent.invoke('generate', PROMPT);
  expect((await server.request(runId)).payload).toEqual({
    ...PROMPT,
    resolution: '1K',
    provider: 'openai',
    model: 'test-model',
    size: '1360x768',
  });
  expect(provider.requests).toEqual([]);
  await server.approve(runId);
  const { data } = await agent.wait(runId);
  expect(await sharp(data.path).metadata()).toMatchObject({ format: 'png', width: 64 });
  expect(provider.requests).toMatchObject([
    { url: '/v1/images/generations', headers: { authorization: `Bearer ${KEY}` } },
  ]);
  expect(provider.requests[0].json).toEqual({
    model: 'test-model',
    prompt: PROMPT.prompt,
    size: '1360x768',
    n: 1,
    output_format: 'png',
  });
});

test.for([
  { what: 'a 500', answer: () => [500, {}], outcome: 'OUTCOME_UNKNOWN unknown_after_dispatch' },
  {
    what: 'a dropped socket',
    answer: (_, response) => void response.destroy(),
    outcome: 'OUTCOME_UNKNOWN unknown_after_dispatch',
  },
  { what: 'a timeout', answer: () => undefined, outcome: 'OUTCOME_UNKNOWN unknown_after_dispatch' },
  {
    what: 'a 401',
    answer: () => [401, { error: { message: `Bad key ${KEY}` } }],
    outcome: 'PROVIDER_ERROR provider_reported',
  },
])('$what is $outcome, and is not sent again', async ({ answer, outcome }) => {
  const { provider, server, agent } = await studio(answer, { deadlineMinutes: 0.05 });
  const { runId } = await agent.invoke('generate', PROMPT, { requestId: 'once' });
  await server.approve(runId);
  const { error, text } = await agent.wait(runId);
  expect(`${error.code} ${error.disposition}`).toBe(outcome);
  expect(text).not.toContain(KEY);
  expect((await agent.invoke('generate', PROMPT, { requestId: 'once' })).error).toEqual(error);
  expect((await agent.invoke('generate', PROMPT)).status).toBe('needs-approval');
  expect(provider.requests).toHaveLength(1);
});

test('a connection that never opened is not_dispatched', async () => {
  const { provider, server, agent } = await studio(() => undefined);
  provider.close();
  const { runId } = await agent.invoke('generate', PROMPT);
  await server.approve(runId);
  expect((await agent.wait(runId)).error).toMatchObject({ disposition: 'not_dispatched', retryable: true });
});

test("an app's own code generates in its own name, with the permission", async () => {
  const { host } = embeddedHost();
  const noop = { noop: { description: 'Nothing.', run: () => ({}) } };
  host.add(appOf(noop, { permissions: ['sitoo_image:generate'] }));
  host.add(appOf(noop, { id: 'plain' }));
  host.registerImages({
    id: 'local',
    model: 'm',
    endpoint: '',
    aspectRatios: ['1:1'],
    resolutions: ['1K'],
    plan: () => '64x64',
    generate: () => solid().png().toBuffer(),
  });
  expect(() => host.images('plain')).toThrow('sitoo_image:generate');
  expect((await host.call('demo', 'images.generate', PROMPT)).error.code).toBe('UNKNOWN_CAPABILITY');

  const images = host.images('demo');
  const { id, status } = await images.generate({ prompt: 'A cat' });
  expect(status).toBe('needs-approval');
  await decide(host, id);
  await resultOf(host, id);
  expect(await images.listTasks()).toMatchObject([
    { id, status: 'completed', artifacts: [{ id, stored: true }] },
  ]);
  expect((await images.getArtifact(id)).dataUrl).toMatch(/^data:image\/png;base64,iVBOR/);
});
