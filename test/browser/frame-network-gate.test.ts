import { expect } from 'vitest';
import {
  browserTest,
  button,
  consoleSandbox,
  see,
  seriousViolations,
  whenReady,
} from '../support/browser.js';
import { frameIn, installFile, testPackage } from '../support/framed-apps.js';

const WARNING = 'This browser may not keep the app off the network';

async function signedIn(...ids) {
  const box = consoleSandbox({ apps: [] });
  for (const id of ids) await installFile(box, await testPackage(box, id));
  const browser = await box.signIn();
  const loaded = [];
  browser.page.on('request', (request) => /\/frames\/.+\//.test(request.url()) && loaded.push(request.url()));
  return { ...browser, loaded };
}

browserTest('a browser that blocks WebRTC opens a page without asking', async () => {
  const { page, visit } = await signedIn('guest');
  await visit('/open/guest');
  for (let round = 0; round < 5; round++) {
    await page.reload();
    await see(await frameIn(page, 'guest'), 'Ready');
  }
  expect([await page.getByText(WARNING).count(), page.frames().length]).toEqual([0, 2]);
});

browserTest('a browser that ignores the header loads a page only after a click, for each app', async () => {
  const { page, visit, loaded } = await signedIn('guest', 'other');
  await page.route('**/frames/probe', async (route) => {
    const response = await route.fetch();
    const { 'connection-allowlist': _ignored, ...headers } = response.headers();
    await route.fulfill({ response, headers });
  });
  await visit('/open/guest');
  await see(page, WARNING);
  await whenReady(page, 'Open anyway');
  expect([loaded, await seriousViolations(page)]).toEqual([[], []]);
  await button(page, 'Open anyway').click();
  await see(await frameIn(page, 'guest'), 'Ready');

  await visit('/open/other');
  await see(page, WARNING);
  expect(loaded.filter((url) => url.includes('/other/'))).toEqual([]);
});

browserTest('the console asks if the probe fails without the header too, or stays silent', async () => {
  const { page, visit, loaded } = await signedIn('guest');
  const answer = (path, body) =>
    page.route(path, (route) => route.fulfill({ contentType: 'text/html', body }));
  await answer('**/frames/control', "<script>parent.postMessage('blocked', '*')</script>");
  await visit('/open/guest');
  await see(page, WARNING);

  await page.unrouteAll();
  await answer('**/frames/probe', '');
  await page.clock.install();
  await page.reload();
  await page.locator('iframe[src$="probe"]').waitFor({ state: 'attached' });
  await page.clock.fastForward(15_000);
  await see(page, WARNING);
  expect(loaded).toEqual([]);
});
