import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { replyOf } from '../support/clients.js';
import { rawStdio } from '../support/numbers.js';
import { sandbox } from '../support/sandbox.js';
import { FULL, official } from '../support/upstreams.js';

const textOf = (bytes) => 'NEEDLE "quoted"\n'.padEnd(bytes, 'a line of the file\n');
const block = (text) => ({ type: 'text', text });

/** How often a model reads `piece`: in a client that prefers `structuredContent`, and in one that shows `content`. */
const timesSeen = ({ structuredContent, content }, piece) =>
  [structuredContent ?? content, content].map((shown) => JSON.stringify(shown).split(piece).length - 1);

async function filesystem() {
  const box = sandbox({
    apps: [],
    mcpServers: { files: { ...official('filesystem', '.'), cwd: '.' } },
    ...FULL,
  });
  return { box, agent: await box.stdio('files') };
}

test('a text file reaches the model once, at every size', async () => {
  const { box, agent } = await filesystem();
  for (const bytes of [20, 30_000, 62_000, 65_536, 70_000, 1_000_000]) {
    const result = await agent.result('read_text_file', { path: box.write('file.txt', textOf(bytes)) });
    expect(timesSeen(result, 'NEEDLE'), `${bytes} bytes`).toEqual([1, 1]);
    expect(result.content.at(-1).text).toBe(textOf(bytes));
    expect(result.content.map(({ text }) => text).join('').length).toBeLessThan(bytes + 200);
  }
});

test('an image file reaches the model as an image, and not again as base64 text', async () => {
  const { box, agent } = await filesystem();
  const bytes = randomBytes(3000);
  const result = await agent.result('read_media_file', { path: box.write('file.png', bytes) });
  expect(result.content.at(-1)).toMatchObject({ type: 'image', data: bytes.toString('base64') });
  expect(timesSeen(result, bytes.toString('base64'))).toEqual([1, 1]);
});

const SHAPES = {
  'only text': (text) => ({ content: [block(text)] }),
  'only data': (text) => ({ content: [], structuredContent: { text } }),
  'text as the one field': (text) => ({ content: [block(text)], structuredContent: { content: text } }),
  'text deep in other data': (text) => ({
    content: [block(text)],
    structuredContent: { file: { text }, more: 'EXTRA' },
  }),
  'data as JSON': (text) => ({
    content: [block(JSON.stringify({ b: 1, text }, null, 2))],
    structuredContent: { text, b: 1 },
  }),
  'a field as JSON': (text) => ({
    content: [block(JSON.stringify([{ text }]))],
    structuredContent: { rows: [{ text }] },
  }),
  'a block for each item': (text) => ({
    content: [block(JSON.stringify({ text })), block('7'), block('EXTRA')],
    structuredContent: { result: [{ text }, 7, 'EXTRA'] },
  }),
  'a summary beside JSON': (text) => ({
    content: [block('EXTRA'), block(JSON.stringify({ text }))],
    structuredContent: { text },
  }),
  'an embedded file in other data': (text) => ({
    content: [{ type: 'resource', resource: { uri: 'file:///a', text } }],
    structuredContent: { text, more: 'EXTRA' },
  }),
};

test.for([false, true])(
  'each piece of any result reaches the model once, and none is lost: isError %s',
  async (isError) => {
    const agent = await sandbox({ apps: [], mcpServers: { up: rawStdio() }, ...FULL }).stdio('up');
    for (const [shape, resultOf] of Object.entries(SHAPES)) {
      for (const bytes of [100, 40_000, 70_000]) {
        const given = { ...resultOf(textOf(bytes)), isError };
        const result = await agent.result('allowed', { result: given });
        const label = `${shape}, ${bytes} bytes`;
        expect(replyOf(result).status, label).toBe(isError ? 'error' : 'success');
        expect(timesSeen(result, 'NEEDLE'), label).toEqual([1, 1]);
        if (JSON.stringify(given).includes('EXTRA')) expect(timesSeen(result, 'EXTRA')[0], label).toBe(1);
      }
    }
  },
);
