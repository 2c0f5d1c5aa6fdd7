import { join, parse } from 'node:path';
import type { Settings } from '../config/load.js';
import { unavailableApp } from '../host/apps/unavailable-app.js';
import type { ApplicationHost } from '../host/host.js';
import { resolvePath } from '../host/paths.js';
import { importModule } from '../runtimes/module/import-module.js';
import { claimedId, mountModule } from '../runtimes/module/mount.js';
import { APP_ID, toAppId } from '../sdk/catalog.js';
import { AppContractError, messageOf } from '../sdk/errors.js';
import type { JsonObject } from '../sdk/json.js';
import { log } from './output.js';

const BUNDLED = new Map<string, () => Promise<{ default: unknown }>>([
  ['hello', () => import('../../apps/hello/index.js')],
  ['images', () => import('../../apps/images/index.js')],
]);

async function importEntry(
  use: string,
  { baseDir, home }: Settings,
): Promise<{ exported: unknown; source: JsonObject }> {
  const bundled = BUNDLED.get(use);
  if (bundled) return { exported: (await bundled()).default, source: { bundled: use } };
  if (!/[./\\]/.test(use)) {
    const message = `No app of that name is bundled. Use ${[...BUNDLED.keys()].join(', ')}, or a path such as "./${use}.ts".`;
    throw new AppContractError('UNKNOWN_APP', message);
  }
  const module = resolvePath(baseDir, use);
  return { exported: await importModule(module, join(home, 'cache')), source: { module } };
}

/** Says why an app failed, and leaves that reason where its clients will find it. */
export function reportFailure(
  host: ApplicationHost,
  { secrets }: Settings,
  appId: string,
  error: unknown,
): void {
  const reason = secrets.redact(messageOf(error)).replace(/[^.?]$/, '$&.');
  log(`The app ${appId} failed to load. ${reason}`);
  if (!host.apps().some(({ id }) => id === appId)) host.mount(unavailableApp(appId, reason));
}

/** Mounts the config's apps. With `only`, it stops at that app, and skips the bundled ones that are not it. */
export async function loadApps(host: ApplicationHost, settings: Settings, only?: string): Promise<void> {
  const { config, variables, baseDir } = settings;
  const entries = config.apps.map((entry, index) => ({
    index,
    ...(typeof entry === 'string' ? { use: entry } : entry),
  }));
  const isBundledHere = entries.some(({ use }) => use === only && BUNDLED.has(use));
  for (const entry of entries) {
    if (only && (isBundledHere ? entry.use !== only : BUNDLED.has(entry.use))) continue;
    let appId = toAppId(parse(entry.use).name);
    try {
      const { exported, source } = await importEntry(
        variables.fill(entry.use, ['apps', entry.index]),
        settings,
      );
      const claimed = claimedId(exported);
      if (typeof claimed === 'string' && APP_ID.test(claimed)) appId = claimed;
      if (only && appId !== only) continue;
      const values = variables.fill(entry.values, ['apps', entry.index, 'values']);
      await mountModule(host, exported, { source, values, baseDir });
    } catch (error) {
      reportFailure(host, settings, appId, error);
    }
    if (appId === only) return;
  }
}
