import { expect, test } from 'vitest';
import { Coalescer } from '../../../src/sdk/coalesce.js';

test('any number of requests during a run cause one more run, after it', async () => {
  const steps = [];
  const coalescer = new Coalescer(async () => {
    steps.push('start');
    await null;
    steps.push('end');
  });
  for (let count = 0; count < 5; count++) coalescer.request();
  await coalescer.idle();
  expect(steps).toEqual(['start', 'end', 'start', 'end']);
});
