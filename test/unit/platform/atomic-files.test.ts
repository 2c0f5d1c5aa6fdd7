import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readOrCreate, writeAtomically } from '../../../src/platform/atomic-files.js';
import { scratchFolder } from '../../support/sandbox.js';

test('all who create a file at once get the same text', async () => {
  const folder = scratchFolder();
  const texts = await Promise.all(['a', 'b', 'c'].map((text) => readOrCreate(join(folder, 'key'), text)));
  expect([new Set(texts).size, readdirSync(folder)]).toEqual([1, ['key']]);
});

test('a write that fails leaves no draft behind', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'taken'));
  await expect(writeAtomically(join(folder, 'taken'), 'text')).rejects.toThrow(/rename/);
  expect(readdirSync(folder)).toEqual(['taken']);
});
