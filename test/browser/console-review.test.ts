import { expect } from 'vitest';
import {
  browserTest,
  button,
  consoleSandbox,
  inBackground,
  LAPTOP,
  PHONE,
  see,
  seriousViolations,
  whenReady,
} from '../support/browser.js';
import { CART, TAX_EDIT } from '../support/edits.js';
import { official } from '../support/upstreams.js';

const payloadOf = (page) => page.getByRole('region', { name: 'Payload', exact: true });
const textsOf = (page, selector) => payloadOf(page).locator(selector).allTextContents();

async function reviewOf(payload) {
  const box = consoleSandbox();
  await (await box.stdio('courier')).invoke('ship', payload);
  return box.signIn();
}

browserTest(
  'a one-character edit is marked in the first screen, and its narrow offer can be taken',
  async () => {
    const box = consoleSandbox({ apps: [], mcpServers: { files: official('filesystem', '~') } });
    const path = box.write('shop/packages/checkout/src/cart.ts', CART);
    const agent = await box.stdio('files', { cwd: box.path('shop') });
    const { page } = await box.signIn();
    const call = inBackground(agent.invoke('edit_file', { edits: [TAX_EDIT], path }));
    await page.getByRole('link', { name: /….*\/cart\.ts · edits: 1 item/ }).click();
    await expect.poll(() => textsOf(page, 'del, ins')).toEqual(['1', '7']);
    expect((await textsOf(page, 'dt'))[0]).toBe('path');
    for (const [viewport, colorScheme] of [
      [PHONE, 'dark'],
      [LAPTOP, 'light'],
    ]) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      const [mark, footer] = await Promise.all(
        ['ins', '.review > footer'].map((part) => page.locator(part).boundingBox()),
      );
      expect(mark.x + mark.width).toBeLessThan(viewport.width);
      expect(mark.y + mark.height).toBeLessThan(footer.y);
      expect(await seriousViolations(page)).toEqual([]);
    }

    await page.keyboard.press('v');
    expect(JSON.parse(await page.getByRole('region', { name: 'Exact payload' }).textContent())).toEqual({
      path,
      edits: [TAX_EDIT],
    });
    await page.getByRole('checkbox', { name: 'Always allow edit_file inside ~/shop' }).check();
    await button(page, 'Approve').click();
    expect([(await call).status, box.read('shop/packages/checkout/src/cart.ts')]).toEqual([
      'success',
      TAX_EDIT.newText,
    ]);
    expect((await box.json('rules')).rules).toMatchObject([{ allows: 'files/edit_file inside ~/shop' }]);
  },
);

browserTest('code keeps its lines, a patch is coloured, and only what could deceive is loud', async () => {
  const { page } = await reviewOf({
    command: 'make\r\n\techo <b>\rrm\u202e',
    patch: '@@ -1 +1 @@\n-a = 1\n+a = 2',
  });
  await expect.poll(() => textsOf(page, '.patch :is(del, ins)')).toEqual(['1', '2']);
  expect(await textsOf(page, '.code .line')).toEqual(['make\r\n', '\techo <b>\\u{D}rm\\u{202E}']);
  expect(await textsOf(page, '.blank')).toEqual(['\r\n', '\t']);
  expect(await textsOf(page, 'mark')).toEqual(['\\u{D}', '\\u{202E}']);
  expect(await textsOf(page, '.added')).toEqual(['+a = 2']);
  expect(await seriousViolations(page)).toEqual([]);
});

browserTest('a long diff holds back Approve in both views, until all of it is drawn', async () => {
  const start = 'the same line\n'.repeat(600);
  const { page } = await reviewOf({ old_string: `${start}pay 1`, new_string: `${start}pay 9` });
  await button(page, 'Show the rest first').waitFor();
  await button(page, 'Exact JSON').click();
  await see(page.getByRole('region', { name: 'Exact payload' }), 'not shown');
  expect(await button(page, 'Approve').count()).toBe(0);
  await button(page, 'Exact JSON').click();
  await button(page, 'Show the rest first').click();
  await expect.poll(() => textsOf(page, 'del, ins')).toEqual(['1', '9']);
  await whenReady(page);
});
