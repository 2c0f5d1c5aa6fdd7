import { expect } from 'vitest';
import { browserTest, button, consoleSandbox, see, whenReady } from '../support/browser.js';
import { AMOUNT, arrived, ID, rawStdio, readExactly } from '../support/numbers.js';

browserTest(
  'a number that is typed into the try form is reviewed, run and shown with its value',
  async () => {
    const box = consoleSandbox({ apps: [], mcpServers: { raw: rawStdio() } });
    const { page, visit } = await box.signIn();
    await visit('/apps/raw');
    await page.getByText('gated', { exact: true }).first().click();
    const form = page.locator('details[open]');
    await form.getByLabel('id', { exact: true }).fill(ID);
    await form.getByLabel('amount').fill(`+0${AMOUNT}`);
    await form.getByLabel('reply').fill('9007199254740993');
    await button(form, 'Edit as JSON').click();
    expect(await form.getByLabel('Parameters').inputValue()).toContain(`"amount": ${AMOUNT}`);
    await button(form, 'Edit as a form').click();
    await button(form, 'Try it').click();
    await page.getByRole('link', { name: 'Review it' }).click();
    await whenReady(page);
    expect(await page.locator('.value .literal').allTextContents()).toEqual([ID, AMOUNT]);

    const task = page.url().split('/').at(-1);
    await button(page, 'Approve').click();
    const { stdout } = await box.run('call', 'raw', 'gatehouse.task', `task=${task}`, 'wait=45', '--json');
    expect(arrived(JSON.parse(stdout)).params.arguments).toMatchObject(
      readExactly(`{"id":${ID},"amount":${AMOUNT}}`),
    );
    await visit(`/tasks/${task}`);
    await see(page.getByLabel('Data of the result'), '9007199254740993');
  },
);
