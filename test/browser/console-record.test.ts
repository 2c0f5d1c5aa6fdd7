import { expect } from 'vitest';
import { browserTest, consoleSandbox, LAPTOP, PHONE, see, seriousViolations } from '../support/browser.js';
import { mailApp } from '../support/mail.js';

browserTest('Tasks and Audit show arguments in their rows, as text, and are searched by them', async () => {
  const box = consoleSandbox({ apps: [mailApp()] });
  const agent = await box.stdio('mail');
  await agent.invoke('echo', { value: '/home/ada/projects/shop/documents/2026/notes.md' });
  await agent.invoke('send', {
    body: `<b>100%</b> token=hunter2\n${'long '.repeat(200)}`,
    to: 'ada@example.com',
  });
  await agent.invoke('send', { body: 'Hello', to: 'grace@example.com' });
  const { page, visit } = await box.signIn();
  const lines = () => page.locator('.arguments-line').allTextContents();
  for (const [name, count] of Object.entries({ tasks: 2, audit: 3 })) {
    await visit(`/${name}`);
    await expect.poll(lines).toHaveLength(count);
    for (const size of [PHONE, LAPTOP]) {
      await page.setViewportSize(size);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(size.width);
    }
    await page.getByLabel('Search arguments').fill('100%');
    await expect
      .poll(lines)
      .toEqual([expect.stringContaining('ada@example.com · <b>100%</b> token=[redacted]')]);
  }
  await page.locator('.audit-row').click();
  await see(page, 'more characters]');
  expect(await seriousViolations(page)).toEqual([]);
});
