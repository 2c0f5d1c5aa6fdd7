import { statSync } from 'node:fs';
import { parse } from 'node:path';
import { agentRoster } from '../config/agents.js';
import type { Settings } from '../config/load.js';
import { resolveServer, serverNames } from '../config/servers.js';
import { wouldSplit } from '../host/files/one-machine.js';
import type { ApplicationHost } from '../host/host.js';
import { resolvePath } from '../host/paths.js';
import type { Files } from '../market/files.js';
import { mountServer } from '../runtimes/mcp/mount.js';
import type { SharedServers } from '../runtimes/mcp/shared-servers.js';
import type { Observers } from '../runtimes/miniapp/agent/observe.js';
import type { Manifest } from '../runtimes/miniapp/manifest.js';
import { mountModule } from '../runtimes/module/mount.js';
import type { Reloader } from '../runtimes/module/reloader.js';
import { InstalledApps } from '../runtimes/static/installed-apps.js';
import { toAppId } from '../sdk/catalog.js';
import { AppContractError, messageOf } from '../sdk/errors.js';
import type { JsonObject } from '../sdk/json.js';
import { idleRuleWarnings } from './idle-rules.js';
import { reportLoadFailure } from './load-failure.js';
import { log } from './log.js';
import { ModuleApp } from './module-app.js';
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

const unpack = async (archive: Buffer): Promise<Files> =>
  (await (await import('../market/read-package.js')).readPackage(archive)).files;

const guessId = ({ use }: Entry): string => toAppId(parse(use).name);

function miniAppFolder(use: string, baseDir: string): string | undefined {
  if (use === 'notes') return packageFile('apps/notes');
  const path = resolvePath(baseDir, use);
  return /[./\\]/.test(use) && statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : undefined;
}

function moduleFile(use: string, baseDir: string): string {
  if (/[./\\]/.test(use)) return resolvePath(baseDir, use);
  const message = `No app of that name is bundled. Use ${BUNDLED_IDS.join(', ')}, or a path such as "./${use}.ts".`;
  throw new AppContractError('UNKNOWN_APP', message);
}

/** Mounts the config's apps, each at most once and only when it is wanted. */
export class AppLoader {
  readonly #host: ApplicationHost;
  readonly #settings: Settings;
  readonly #installed: InstalledApps;
  readonly #servers: SharedServers;
  readonly #imageOrigin?: string;
  readonly #pending: Set<Entry>;
  readonly #pendingServers: string[];
  #loading = Promise.resolve();
  #complete = false;
  #reloader?: Reloader;
  readonly #modules: ModuleApp[] = [];
  readonly #connectors = new Map<string, string>();
  readonly #observers: Observers = new Set();

  constructor(host: ApplicationHost, settings: Settings, servers: SharedServers, imageOrigin?: string) {
    this.#servers = servers;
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

  async watch(): Promise<void> {
    this.#reloader = new (await import('../runtimes/module/reloader.js')).Reloader();
  }

  async reloadChanged(): Promise<void> {
    for (const module of this.#modules) await module.reloadIfChanged();
  }

  #mountServer(name: string): void {
    try {
      const entry = resolveServer(this.#settings, name);
      mountServer(this.#host, entry, this.#settings.secrets, this.#servers);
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
      const bundled = BUNDLED.get(use);
      if (!bundled) {
        const file = moduleFile(use, baseDir);
        const module = new ModuleApp(this.#host, this.#settings, { file, appId, values }, this.#reloader);
        this.#modules.push(module);
        await module.load();
        return;
      }
      await mountModule(this.#host, (await bundled()).default, {
        source: { bundled: use },
        values: values(),
        baseDir,
        audience: use === 'images' ? this.#imageOrigin : undefined,
      });
    } catch (error) {
      this.#reportFailure(appId, error);
    }
  }

  async #mountMiniApp(manifest: Manifest, values: JsonObject | undefined): Promise<void> {
    const { secrets, config } = this.#settings;
    if (config.files?.separateHomes) {
      throw wouldSplit(
        'A Mini App keeps its dataDir and its runs in the home',
        'Serve it from a gateway of its own',
      );
    }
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

  #reportFailure(appId: string, error: unknown): void {
    reportLoadFailure(this.#host, this.#settings, appId, { message: messageOf(error) });
  }
}
