import { expect } from 'vitest';
import {
  browserTest,
  button,
  consoleSandbox,
  LAPTOP,
  PHONE,
  see,
  seriousViolations,
  whenReady,
} from '../support/browser.js';
import {
  change,
  IMAGE_PERMISSION,
  installFile,
  loopbackMarket,
  testPackage,
} from '../support/framed-apps.js';
import { SLOW } from '../support/tags.js';

async function shop() {
  const box = consoleSandbox({ apps: [] });
  const market = await loopbackMarket(box);
  const { page, visit } = await box.signIn();
  await visit('/market');
  await see(page, 'The market has no apps yet');
  const publish = async (id, options) => market.publish(await testPackage(box, id, options));
  return { box, page, market, publish, dialog: page.getByRole('dialog') };
}

browserTest('without a market, the page says how to get one', async () => {
  const { page } = await consoleSandbox({ apps: [] }).signIn();
  await page.getByRole('link', { name: 'Market' }).click();
  await see(page, 'No market is configured');
});

browserTest(
  'installs, asks again for an update that wants more, rolls back and uninstalls',
  SLOW,
  async () => {
    const { box, page, publish, dialog } = await shop();
    await publish('sketch', { name: '<b>Sketch</b>' });
    await button(page, 'Check again').click();
    await button(page, 'Install').click();
    await see(dialog, '<b>Sketch</b>');
    await see(dialog, 'It asks for no permissions.');
    await button(dialog, 'Cancel').click();
    await change(page, 'Install');
    await see(page.getByRole('list', { name: 'Installed' }), 'sketch 1.0.0');

    await publish('sketch', { version: '1.1.0', paints: true });
    await button(page, 'Check again').click();
    await button(page, 'Update').click();
    for (const text of ['1.0.0 → 1.1.0', IMAGE_PERMISSION, 'may cost money', /^New$/])
      await see(dialog, text);
    await whenReady(dialog, 'Allow and update');
    expect(await seriousViolations(page)).toEqual([]);
    await button(dialog, 'Allow and update').click();
    await see(page, 'sketch 1.1.0');

    await change(page, 'Roll back');
    await see(page, 'sketch 1.0.0');
    await change(page, 'Uninstall');
    await see(page.getByRole('list', { name: 'Available' }), 'sketch 1.1.0');
    const changes = box.query("select outcome from audit where event = 'install' order by rowid");
    expect(changes.map(({ outcome }) => outcome)).toEqual(['install', 'update', 'rollback', 'uninstall']);
  },
);

browserTest('consent holds only for the version that was shown', async () => {
  const { page, publish, dialog } = await shop();
  await publish('sketch');
  await button(page, 'Check again').click();
  await button(page, 'Install').click();
  await publish('sketch', { version: '2.0.0', paints: true });
  await button(dialog, 'Install').click();
  await see(dialog, 'The market has another version by now.');
  await button(dialog, 'Cancel').click();
  await see(page.getByRole('list', { name: 'Available' }), 'sketch 2.0.0');
});

browserTest('fits every screen, and lists what is installed when the market is down', SLOW, async () => {
  const { box, page, market, publish } = await shop();
  await installFile(box, await testPackage(box, 'mine'));
  await publish('mine', { version: '1.2.0' });
  await publish('sketch', {
    name: 'Sketch'.repeat(8),
    description: 'Draws things. '.repeat(30),
    paints: true,
  });
  await button(page, 'Check again').click();
  await see(page, '1.2.0 is available');
  for (const [colorScheme, viewport] of [
    ['light', LAPTOP],
    ['dark', PHONE],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    expect(await seriousViolations(page)).toEqual([]);
    expect(await page.locator('.page-scroll').evaluate((area) => area.scrollWidth - area.clientWidth)).toBe(
      0,
    );
  }

  market.server.close().closeAllConnections();
  await button(page, 'Check again').click();
  await see(page.getByRole('alert'), /market/i);
  await see(page.getByRole('list', { name: 'Installed' }), 'Unsigned');
  await change(page, 'Uninstall');
});

browserTest('a package gets data from another source only once the person has chosen', async () => {
  const { box, page, publish, dialog } = await shop();
  await installFile(box, await testPackage(box, 'sketch'));
  const server = await box.serve();
  const [{ scope }] = box.query('select scope from installs');
  box.query("insert into records values (?, 'sketch', 'draft', 1, 1, '1')", scope);
  await publish('sketch', { version: '1.1.0' });
  await button(page, 'Check again').click();
  await button(page, 'Update').click();
  await see(dialog, 'This id has data from another source: 1 record.');
  await see(dialog, /from an unsigned file .* from the market at http/);
  const unchosen = { action: 'update', version: '1.1.0', grants: [] };
  expect((await server.api('/market/sketch', unchosen)).body.error.message).toMatch(/nothing was changed/);
  expect(await button(dialog, 'Update').getAttribute('aria-disabled')).toBe('true');
  await dialog.getByLabel('Give the data to this package').check();
  await whenReady(dialog, 'Update');
  expect(await seriousViolations(page)).toEqual([]);
  await button(dialog, 'Update').click();
  await see(page, 'sketch 1.1.0');
  expect(box.query('select key from records')).toEqual([{ key: 'draft' }]);

  await button(page, 'Roll back').click();
  await dialog.getByLabel('Delete the data for good').check();
  await button(dialog, 'Roll back').click();
  await see(page, 'sketch 1.0.0');
  expect(box.query('select key from records')).toEqual([]);
});
