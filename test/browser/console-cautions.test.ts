import { expect } from 'vitest';
import {
  browserTest,
  button,
  COURIER,
  consoleSandbox,
  inBackground,
  see,
  withConsole,
} from '../support/browser.js';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { MAIL, mailApp } from '../support/mail.js';

browserTest('a paid call shows why it asks, and the reference image that would be sent', async () => {
  const made = await solid().png().toBuffer();
  const { box, provider } = await studio('openai', () => [200, CONTRACTS.openai.success(made)], {
    approvals: { mode: 'auto' },
    images: { dailyBudget: 1 },
    console: { open: false },
  });
  const file = box.write('root/cat.png', await solid(40, 30).png().toBuffer());
  const agent = await box.stdio('images');
  await agent.invoke('generate', { prompt: 'Within the budget' });
  await agent.invoke('generate', { prompt: 'A cat', references: [file] });
  box.write('root/cat.png', await solid(99, 99).png().toBuffer());

  const { page } = await withConsole(box).signIn();
  await see(page, 'Its daily budget is spent');
  const widths = () =>
    page.locator('.reference img').evaluateAll((all) => all.map((image) => image.naturalWidth));
  await expect.poll(widths).toEqual([40]);
  expect(provider.requests).toHaveLength(1);
});

browserTest('an image that cannot be shown says so, and a rule that asks is named', async () => {
  const box = consoleSandbox({ rules: { 'courier/sh*': 'ask' } });
  const sha256 = 'a'.repeat(64);
  await (await box.stdio('courier')).invoke('ship', { photo: { sha256, mediaType: 'image/png' } });
  const { page } = await box.signIn();
  await see(page, 'The rule courier/sh* says to ask');
  await see(page.locator('.reference'), 'Cannot be shown');
  await see(page, sha256);
});

browserTest('a request whose process is gone says who would run it, if anybody', async () => {
  const box = consoleSandbox();
  const original = await box.stdio();
  const mail = await original.invoke('send', MAIL, { app: 'mail' });
  const parcel = await original.invoke('ship', {}, { app: 'courier' });
  await original.client.close();
  const moved = { ...COURIER, values: { depot: 'South' } };
  box.write('mcp.config.json', { apps: [mailApp(), moved], console: { open: false } });

  const { page, visit } = await box.signIn();
  await visit(`/review/${parcel.runId}`);
  await see(page, 'nothing that runs now has the same app and configuration');
  await visit(`/review/${mail.runId}`);
  await see(page, 'The one that serves this console will run it.');
  await see(page, 'No rule allows it (manual mode)');
  const heir = await box.stdio('mail');
  const result = inBackground(heir.wait(mail.runId));
  await see(page, 'Another one with the same app will run it.');
  await button(page, 'Approve').click();
  await result;
  await expect.poll(box.outbox).toEqual([MAIL]);
});
