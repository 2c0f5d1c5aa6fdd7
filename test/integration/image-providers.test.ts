import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { CONTRACTS, KEY, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';

const AUTO = { approvals: { mode: 'auto' }, images: { dailyBudget: 100 } };
const UNKNOWN = 'OUTCOME_UNKNOWN unknown_after_dispatch';
const REPORTED = 'PROVIDER_ERROR provider_reported';
const jpeg = await solid().jpeg().toBuffer();

describe.for(Object.keys(CONTRACTS))('%s', (name) => {
  const { success, refusal } = CONTRACTS[name];

  test('every outcome is told as it is, and nothing is submitted twice', async () => {
    const cases = {
      success: [() => [200, success(jpeg)], 'success'],
      refusal: [() => refusal, REPORTED, refusal[2]],
      401: [() => [401, { error: { message: `Bad key ${KEY}` } }], REPORTED, 'Bad key [redacted]'],
      429: [() => [429, { error: { message: 'Slow down' } }], REPORTED, 'Slow down'],
      500: [() => [500, { error: 'No such model' }], UNKNOWN, 'No such model'],
      dropped: [(response) => void response.destroy(), UNKNOWN],
      silent: [() => undefined, UNKNOWN],
      'no image': [() => [200, {}], UNKNOWN],
      'half an image': [() => [200, success(jpeg.subarray(0, -20))], UNKNOWN],
    };
    const { provider, box } = await studio(name, (prompt, response) => cases[prompt][0](response), {
      ...AUTO,
      deadlineMinutes: 0.1,
    });
    const agent = await box.stdio('images');
    const replies = await Promise.all(
      Object.keys(cases).map((prompt) => agent.invoke('generate', { prompt }, { requestId: prompt })),
    );
    for (const [index, [prompt, [, outcome, reason = '']]] of Object.entries(cases).entries()) {
      const { error, status, text, runId } = replies[index];
      expect([error ? `${error.code} ${error.disposition}` : status, text], prompt).toEqual([
        outcome,
        expect.stringContaining(reason),
      ]);
      expect(await agent.invoke('generate', { prompt }, { requestId: prompt })).toMatchObject({
        status,
        runId,
      });
      if (outcome === UNKNOWN)
        expect((await agent.invoke('generate', { prompt })).status).toBe('needs-approval');
      if (!error)
        expect(await sharp(replies[index].data.path).metadata()).toMatchObject({ format: 'png', width: 64 });
    }
    expect(provider.requests).toHaveLength(Object.keys(cases).length);

    provider.close();
    expect((await agent.invoke('generate', { prompt: 'closed' })).error).toMatchObject({
      disposition: 'not_dispatched',
      retryable: true,
    });
  });

  test('every ratio and resolution that it offers keeps its contract, and what it cannot do never asks', async () => {
    const { box } = await studio(name, () => [200, success(jpeg)], AUTO);
    const agent = await box.stdio('images');
    const { aspectRatios, resolutions, maxReferences } = (await agent.invoke('describe')).data;
    const requests = aspectRatios.flatMap((aspectRatio) =>
      resolutions.map((resolution) => ({ prompt: 'p', aspectRatio, resolution })),
    );
    const replies = await Promise.all(requests.map((request) => agent.invoke('generate', request)));
    expect(replies.filter(({ status }) => status !== 'success')).toEqual([]);
    for (const impossible of [
      { aspectRatio: '4:1' },
      { references: Array(maxReferences + 1).fill('x') },
      { model: 'dear' },
      { apiKey: 'k' },
    ]) {
      expect((await agent.invoke('generate', { prompt: 'p', ...impossible })).error).toMatchObject({
        code: 'INVALID_PARAMETERS',
        disposition: 'not_dispatched',
      });
    }
  });

  test('references are sent as they were when approval was asked', async () => {
    const { provider, box } = await studio(name, () => [200, success(jpeg)]);
    const server = await box.serve();
    const agent = await server.connect('images');
    const png = await solid(8, 4, 'red').png().toBuffer();
    const earlier = (
      await agent.invoke('render', { svg: '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>' })
    ).data;
    const path = box.write('root/photo.jpg', jpeg);
    const { runId } = await agent.invoke('generate', {
      prompt: 'p',
      references: ['photo.jpg', `data:image/png;base64,${png.toString('base64')}`, earlier.uri],
    });
    box.write('root/photo.jpg', 'changed since');

    const { payload } = await server.request(runId);
    expect(payload).toMatchObject({
      prompt: 'p',
      provider: name,
      model: 'test-model',
      size: expect.any(String),
    });
    expect(payload.references).toMatchObject([
      { source: path, mediaType: 'image/jpeg' },
      { source: 'a data URL', width: 8 },
      { sha256: earlier.sha256 },
    ]);
    const shown = await fetch(`${server.url}/api/approvals/${runId}/images/${payload.references[0].sha256}`, {
      headers: { authorization: `Bearer ${box.env.GATEHOUSE_APPROVER_TOKEN}` },
    });
    expect(await sharp(await shown.arrayBuffer()).metadata()).toMatchObject({ width: 64 });
    await server.approve(runId);
    expect((await agent.wait(runId)).status).toBe('success');
    expect(provider.requests[0].references).toEqual([
      jpeg,
      png,
      expect.objectContaining({ length: earlier.bytes }),
    ]);
    expect(box.query('select sha256 from attachments')).toEqual([]);
  });
});

test('after kill -9 while submitting, no provider is asked again', async () => {
  const killAndRepeat = async (name) => {
    const { provider, box } = await studio(name, () => void process.kill(first.pid, 'SIGKILL'), AUTO);
    const first = await box.stdio('images');
    await expect(first.invoke('generate', { prompt: 'p' }, { requestId: 'once' })).rejects.toThrow();
    const second = await box.stdio('images');
    expect((await second.invoke('generate', { prompt: 'p' }, { requestId: 'anew' })).status).toBe(
      'needs-approval',
    );
    const { error } = await second.invoke('generate', { prompt: 'p' }, { requestId: 'once' });
    return `${error.code} ${provider.requests.length}`;
  };
  expect(await Promise.all(Object.keys(CONTRACTS).map(killAndRepeat))).toEqual(
    Array(3).fill('OUTCOME_UNKNOWN 1'),
  );
});
