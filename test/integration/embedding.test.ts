import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../support/processes.js';
import { fixture, scratchFolder } from '../support/sandbox.js';

test('a hand-written provider greets, helps and refuses, and leaves no folder', async () => {
  const cwd = scratchFolder();
  const { stdout, code } = await start(process.execPath, [fixture('embedded-greeter.mjs')], { cwd }).exited;
  const [greeting, help, ...refusals] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(greeting).toEqual({ appId: 'example.hello', status: 'success', text: '你好，小明！' });
  expect(help).toMatchObject({ status: 'success', text: expect.stringContaining('greet (问候, hello)') });
  expect(refusals).toEqual(Array(3).fill('INVALID_PARAMETERS'));
  expect(existsSync(join(cwd, 'data'))).toBe(false);
});
