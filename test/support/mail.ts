import { existsSync } from 'node:fs';
import { builtFixture, sandbox } from './sandbox.js';

export const MAIL = { to: 'ada@example.com', body: 'Hello' };

export const mailApp = (outbox = './outbox') => ({ use: builtFixture('mail'), values: { outbox } });

export function mailSandbox(config = {}, env = {}) {
  const box = sandbox({ apps: ['hello', mailApp()], ...config }, env);
  const outbox = (name = 'outbox') =>
    existsSync(box.path(name))
      ? box
          .read(name)
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
  return { ...box, outbox };
}
