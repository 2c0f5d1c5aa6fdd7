import { expect, test } from 'vitest';
import { deployment, stepSandbox } from '../support/callers.js';
import { outcomeOf } from '../support/rules.js';

const RULES = { '*/look': 'allow', '*/step': 'allow', 'two/step': { after: 'one/look', then: 'ask' } };

test('"after" holds in another process from the moment that the server has the earlier call', async () => {
  const { box, server, window } = await deployment(stepSandbox({ rules: RULES }));
  const [reader, sender] = await Promise.all([window(), window()]);
  expect(outcomeOf(await sender.call('two', 'step', { name: 'before' }))).toBe('allow');

  const reading = reader.call('one', 'look', { name: 'read', held: true });
  // Until the server has the read, either answer is right.
  for (let n = 0; !box.steps().includes('start read'); n++) {
    const racing = await sender.call('two', 'step', { name: `racing ${n}` });
    if (outcomeOf(racing) === 'ask') await box.started('read');
  }
  // On PostgreSQL, these go to different replicas.
  for (const name of ['first', 'second']) {
    const { because } = await server.request(await sender.ask('two', 'step', { name }));
    expect(because).toEqual([expect.stringMatching(/two\/step says to ask, because one\/look was run at/)]);
  }
  box.release('read');
  expect(outcomeOf(await reading)).toBe('allow');
});
