import { statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { agentRoster } from '../config/agents.js';
import type { Settings } from '../config/load.js';
import { resolveServer, serverNames } from '../config/servers.js';
import { unavailableApp } from '../host/apps/unavailable-app.js';
import type { ApplicationHost } from '../host/host.js';
import { resolvePath } from '../host/paths.js';
import { mountServer } from '../runtimes/mcp/mount.js';
import type { Observers } from '../runtimes/miniapp/agent/observe.js';
import type { Manifest } from '../runtimes/miniapp/manifest.js';
import { importModule } from '../runtimes/module/import-module.js';
import { claimedId, mountModule } from '../runtimes/module/mount.js';
import { InstalledApps } from '../runtimes/static/installed-apps.js';
import { APP_ID, toAppId } from '../sdk/catalog.js';
import { AppContractError, messageOf } from '../sdk/errors.js';
import type { JsonObject } from '../sdk/json.js';
import { idleRuleWarnings } from './idle-rules.js';
import { log } from './output.js';
import { packageFile } from './self.js';

const BUNDLED = new Map<string, () => Promise<{ default: unknown }>>([
  ['hello', () => import('../../apps/hello/index.js')],
  ['images', () => import('../../apps/images/index.js')],
  ['materials', () => import('../../apps/materials/index.js')],
]);

export const BUNDLED_IDS = [...BUNDLED.keys(), 'notes'];

interface Entry {
  index: number;
  use: string;
  values?: JsonObject;
}

const unpack = async (archive: Buffer) =>
  (await (await import('../market/read-package.js')).readPackage(archive)).files;

const guessId = ({ use }: Entry): string => toAppId(parse(use).name);

function miniAppFolder(use: string, baseDir: string): string | undefined {
  if (use === 'notes') return packageFile('apps/notes');
  const path = resolvePath(baseDir, use);
  return /[./\\]/.test(use) && statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : undefined;
}

async function importEntry(
  use: string,
  { baseDir, home }: Settings,
): Promise<{ exported: unknown; source: JsonObject }> {
  const bundled = BUNDLED.get(use);
  if (bundled) return { exported: (await bundled()).default, source: { bundled: use } };
  if (!/[./\\]/.test(use)) {
    const message = `No app of that name is bundled. Use ${BUNDLED_IDS.join(', ')}, or a path such as "./${use}.ts".`;
    throw new AppContractError('UNKNOWN_APP', message);
  }
  const module = resolvePath(baseDir, use);
  return { exported: await importModule(module, join(home, 'cache')), source: { module } };
}

/** Mounts the config's apps, each at most once and only when it is wanted. */
export class AppLoader {
  readonly #host: ApplicationHost;
  readonly #settings: Settings;
  readonly #installed: InstalledApps;
  readonly #imageOrigin?: string;
  readonly #pending: Set<Entry>;
  readonly #pendingServers: string[];
  #loading = Promise.resolve();
  #complete = false;
  readonly #connectors = new Map<string, string>();
  readonly #observers: Observers = new Set();

  constructor(host: ApplicationHost, settings: Settings, imageOrigin?: string) {
    this.#imageOrigin = imageOrigin;
    this.#host = host;
    this.#settings = settings;
    this.#installed = new InstalledApps(host, unpack, log);
    this.#pendingServers = serverNames(settings);
    this.#pending = new Set(
      settings.config.apps.map((entry, index) => ({
        index,
        ...(typeof entry === 'string' ? { use: entry } : entry),
      })),
    );
  }

  /** Loads all apps, or stops once it has `wanted`. A module's id is known only after its import. */
  load(wanted?: string): Promise<void> {
    const loaded = this.#loading.then(() => this.#loadNow(wanted));
    this.#loading = loaded.catch(() => undefined);
    return loaded;
  }

  async #loadNow(wanted?: string): Promise<void> {
    if (this.#complete) return this.syncInstalled();
    for (const name of this.#pendingServers.splice(0)) this.#mountServer(name);
    const likely = (entry: Entry): number => Number(guessId(entry) === wanted);
    for (const entry of [...this.#pending].sort((a, b) => likely(b) - likely(a))) {
      if (wanted && this.#host.has(wanted)) return;
      this.#pending.delete(entry);
      await this.#mount(entry);
    }
    if (wanted && this.#host.has(wanted)) return;
    this.#complete = true;
    await this.syncInstalled();
    if (wanted) return;
    for (const warning of await idleRuleWarnings(this.#host, this.#settings.config.rules)) log(warning);
  }

  /** The config's apps come first, since they win an id that an installed app has too. */
  async syncInstalled(): Promise<void> {
    // A home in which nothing was ever installed is not opened for this, to keep start-up short.
    if (!this.#complete || !this.#host.installs.mayExist()) return;
    await this.#installed.sync();
  }

  #mountServer(name: string): void {
    try {
      const entry = resolveServer(this.#settings, name);
      mountServer(this.#host, entry, this.#settings.secrets);
      if (entry.connector) this.#connectors.set(entry.id, entry.connector);
    } catch (error) {
      this.#reportFailure(toAppId(name), error);
    }
  }

  async #mount(entry: Entry): Promise<void> {
    const { variables, baseDir } = this.#settings;
    let appId = guessId(entry);
    try {
      const use = variables.fill(entry.use, ['apps', entry.index]);
      const values = (): JsonObject | undefined =>
        variables.fill(entry.values, ['apps', entry.index, 'values']);
      const folder = miniAppFolder(use, baseDir);
      if (folder) {
        const manifest = await (await import('../runtimes/miniapp/manifest.js')).readManifest(folder);
        appId = manifest.name;
        return await this.#mountMiniApp(manifest, values());
      }
      const { exported, source } = await importEntry(use, this.#settings);
      const claimed = claimedId(exported);
      if (typeof claimed === 'string' && APP_ID.test(claimed)) appId = claimed;
      await mountModule(this.#host, exported, {
        source,
        values: values(),
        baseDir,
        audience: use === 'images' ? this.#imageOrigin : undefined,
      });
    } catch (error) {
      this.#reportFailure(appId, error);
    }
  }

  async #mountMiniApp(manifest: Manifest, values: JsonObject | undefined): Promise<void> {
    const { secrets } = this.#settings;
    const { mountMiniApp } = await import('../runtimes/miniapp/mount.js');
    mountMiniApp(this.#host, manifest, {
      values,
      secrets,
      connectors: this.#connectors,
      agents: agentRoster(this.#settings),
      observers: this.#observers,
      loadApps: () => this.load(),
      log: (message) => log(secrets.redact(message)),
    });
  }

  /** Says why an app failed, and leaves that reason where its clients will find it. */
  #reportFailure(appId: string, error: unknown): void {
    const reason = this.#settings.secrets.redact(messageOf(error)).replace(/[^.?]$/, '$&.');
    log(`The app ${appId} failed to load. ${reason}`);
    if (!this.#host.has(appId)) this.#host.mount(unavailableApp(appId, reason));
  }
}
