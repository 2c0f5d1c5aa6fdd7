import { expect, test } from 'vitest';
import { fileArgumentsOf } from '../../../src/clients/setup/tool-arguments.js';

const TEXT = { type: 'string' };
const about = (description) => ({ ...TEXT, description });

test.each([
  ['its name', { outputPath: TEXT, save_as: TEXT, output_format: TEXT }, ['outputPath', 'save_as']],
  ['its description', { to: about('The file to save it in.'), path: about('What to read.') }, ['to']],
  ['an optional file name', { filename: TEXT, path: TEXT }, ['filename']],
  ['a part of it', { options: { anyOf: [{ properties: { out_dir: TEXT } }] } }, ['options']],
  ['a shared definition', { options: { $ref: '#/$defs/options' }, url: TEXT }, ['options']],
])('an argument is known to write a file by %s', (_, properties, outputs) => {
  const inputSchema = { properties, $defs: { options: { properties: { saveTo: TEXT } } } };
  expect(fileArgumentsOf({ description: '', inputSchema })).toMatchObject({ outputs, alwaysWrites: false });
});

test('a tool that says it saves, and needs a path, always writes', () => {
  const inputSchema = { properties: { path: TEXT }, required: ['path'] };
  expect(fileArgumentsOf({ description: 'Saves the page.', inputSchema }).alwaysWrites).toBe(true);
  expect(fileArgumentsOf({ description: 'Reads a page.', inputSchema })).toMatchObject({
    outputs: [],
    readsPaths: true,
  });
});
