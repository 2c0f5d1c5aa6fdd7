import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { button, whenReady } from './browser.js';
import { listening } from './upstreams.js';

export const IMAGE_PERMISSION = 'sitoo_image:generate';

const capability = (id, parameter) => ({
  id,
  name: id,
  aliases: [],
  description: `The ${id} capability.`,
  inputSchema: { type: 'object', properties: { [parameter]: { type: 'string' } }, required: [parameter] },
  examples: [],
  permissions: [],
  requiresTask: false,
  requiresConfirmation: false,
});

const PAGE = `<!doctype html><title>Test</title><script type="module">
  import { createAppClient } from './gatehouse-ui.js';
  window.client = createAppClient();
  window.failureOf = (promise) =>
    promise.then(() => 'no failure', ({ name, code, retryable, action }) => ({ name, code, retryable, action }));
  document.body.append('Ready');
</script><body>`;

export async function succeed(box, ...args) {
  const { code, stdout, stderr } = await box.run(...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

export async function pack(box, folder) {
  await succeed(box, 'app', 'pack', folder, '--out', box.path('packed.spkg'));
  return box.path('packed.spkg');
}

/** The same project is packed once. */
const archives = new Map();

/** A package whose page gives a test `client`, and `failureOf(promise)`. */
export async function testPackage(
  box,
  id,
  { version = '1.0.0', name = id, description = 'For tests.', paints = false } = {},
) {
  const permissions = paints ? [IMAGE_PERMISSION] : [];
  const capabilities = [capability('echo', 'text'), ...(paints ? [capability('draw', 'prompt')] : [])];
  const ui = { entry: 'index.html' };
  box.write(`${id}/payload/index.html`, PAGE);
  box.write(`${id}/sitoo-app.json`, {
    app: {
      manifest: { id, name, version, sdkRange: '*', aiRuntime: 'none', permissions, ui },
      invocation: {
        contractVersion: 1,
        appId: id,
        name,
        version,
        description,
        uiEntry: ui.entry,
        help: '',
        capabilities,
      },
    },
    bindings: { echo: 'text.echo', ...(paints && { draw: 'images.generate' }) },
  });
  const project = box.read(`${id}/sitoo-app.json`);
  if (!archives.has(project)) archives.set(project, await readFile(await pack(box, box.path(id))));
  return box.write('packed.spkg', archives.get(project));
}

export const installFile = (box, file, action = 'install') =>
  succeed(box, 'app', action, file, '--unsigned', '--grant', IMAGE_PERMISSION);

/** An empty market on loopback, which the sandbox's config names. */
export async function loopbackMarket(box) {
  const [folder, keys] = [box.path('market'), ['--keys', box.path('keys')]];
  await succeed(box, 'market', 'init', folder, ...keys);
  const { url, server } = await listening((request, response) =>
    readFile(folder + decodeURIComponent(request.url)).then(
      (content) => response.end(content),
      () => response.writeHead(404).end(),
    ),
  );
  box.write('root.json', box.read('market/metadata/root.json'));
  const config = JSON.parse(box.read('mcp.config.json'));
  box.write('mcp.config.json', { ...config, market: { url, trustedRoot: './root.json' } });
  return { server, publish: (file) => succeed(box, 'market', 'publish', folder, file, ...keys) };
}

export async function frameIn(page, appId) {
  const frame = await (await page.getByTitle(`The page of ${appId}`).elementHandle()).contentFrame();
  await frame.waitForURL(/\/frames\//);
  return frame;
}

/** Opens an app's page as a person does. */
export async function openFrame({ page, visit }, appId) {
  await visit(`/apps/${appId}`);
  await page.getByRole('link', { name: 'Open', exact: true }).click();
  return frameIn(page, appId);
}

/** Follows the link above an app's frame to the request that waits. */
export async function review({ page, profile }) {
  const [tab] = await Promise.all([
    profile.waitForEvent('page'),
    page.getByRole('link', { name: 'Review 1 request' }).click(),
  ]);
  await whenReady(tab);
  return tab;
}

/** Presses a button of the Market page, and then that of its dialog. */
export async function change(page, action, confirmation = action) {
  await button(page, action).click();
  await button(page.getByRole('dialog'), confirmation).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
