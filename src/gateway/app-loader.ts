import { statSync } from 'node:fs';
import { parse } from 'node:path';
import type { Caller } from '../host/index.js';
import { log, resolvePath, serialQueue, type TimeLimits } from '../platform/index.js';
import { mountServer, type SharedServers } from '../runtimes/mcp/index.js';
import type { Manifest, Observers } from '../runtimes/miniapp/index.js';
import { mountModule, type Reloader } from '../runtimes/module/index.js';
import { InstalledApps, type Unpack } from '../runtimes/static/index.js';
import { AppContractError, type JsonObject, LOCAL, messageOf, toAppId } from '../sdk/index.js';
import { wouldSplit } from '../store/index.js';
import { agentRoster, resolveServer, serverNames } from './config/index.js';
import { packageFile } from './installation.js';
import { reportLoadFailure } from './load-failure.js';
import { ModuleApp, type ModuleDependencies } from './module-app.js';
import { ruleWarnings } from './rule-warnings.js';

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

const unpack = async (archive: Buffer): ReturnType<Unpack> =>
  (await (await import('../services/market/index.js')).readPackage(archive)).files;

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

interface Dependencies extends ModuleDependencies {
  sharedServers: SharedServers;
  /** The image provider's origin, which is the only one that a saved key goes to. */
  imageOrigin?: string;
  timeLimits: TimeLimits;
}

/** Mounts the config's apps, each at most once and only when it is wanted. */
export class AppLoader {
  readonly #installed: InstalledApps;
  readonly #pending: Set<Entry>;
  readonly #pendingServers: string[];
  readonly #warned = new Set<string>();
  readonly #inTurn = serialQueue();
  #complete = false;
  #reloader?: Reloader;
  readonly #modules: ModuleApp[] = [];
  readonly #connectors = new Map<string, string>();
  readonly #observers: Observers = new Set();

  constructor(private readonly deps: Dependencies) {
    const { host, settings } = deps;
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
    return this.#inTurn(() => this.#loadNow(wanted));
  }

  async #loadNow(wanted?: string): Promise<void> {
    if (this.#complete) return this.syncInstalled();
    for (const name of this.#pendingServers.splice(0)) this.#mountServer(name);
    const likely = (entry: Entry): number => Number(guessId(entry) === wanted);
    for (const entry of [...this.#pending].sort((a, b) => likely(b) - likely(a))) {
      if (wanted && this.deps.host.agent.apps.has(wanted)) return;
      this.#pending.delete(entry);
      await this.#mount(entry);
    }
    if (wanted && this.deps.host.agent.apps.has(wanted)) return;
    this.#complete = true;
    await this.syncInstalled();
    if (!wanted) await this.warnOfRules();
  }

  /** Logs each warning once. For a `caller`, servers are started if their tools are not known. */
  async warnOfRules(caller?: Caller): Promise<void> {
    const { host, settings } = this.deps;
    for (const { message } of await ruleWarnings(host.agent.apps, settings.config.rules, caller)) {
      if (!this.#warned.has(message)) log(message);
      this.#warned.add(message);
    }
  }

  /** The config's apps come first, since they win an id that an installed app has too. */
  async syncInstalled(): Promise<void> {
    // A home in which nothing was ever installed is not opened for this, to keep start-up short.
    if (!this.#complete || !this.deps.host.installs.mayExist()) return;
    await this.#installed.sync();
  }

  get moduleFiles(): string[] {
    return this.#modules.map(({ entry }) => entry.file);
  }

  async watch(): Promise<void> {
    this.#reloader = new (await import('../runtimes/module/index.js')).Reloader();
  }

  async reloadChanged(): Promise<void> {
    for (const module of this.#modules) await module.reloadIfChanged();
  }

  #mountServer(name: string): void {
    try {
      const entry = resolveServer(this.deps.settings, name);
      mountServer(this.deps.host, entry, this.deps.settings.secrets, this.deps.sharedServers);
      if (entry.connector) this.#connectors.set(entry.id, entry.connector);
    } catch (error) {
      this.#reportFailure(toAppId(name), error);
    }
  }

  async #mount(entry: Entry): Promise<void> {
    const { variables, baseDir } = this.deps.settings;
    let appId = guessId(entry);
    try {
      const use = variables.fill(entry.use, ['apps', entry.index]);
      const values = (): JsonObject | undefined =>
        variables.fill(entry.values, ['apps', entry.index, 'values']);
      const folder = miniAppFolder(use, baseDir);
      if (folder) {
        const manifest = await (await import('../runtimes/miniapp/index.js')).readManifest(folder);
        appId = manifest.name;
        return await this.#mountMiniApp(manifest, values());
      }
      const bundled = BUNDLED.get(use);
      if (!bundled) {
        const file = moduleFile(use, baseDir);
        const module = new ModuleApp(this.deps, { file, appId, values }, this.#reloader);
        this.#modules.push(module);
        await module.load();
        return;
      }
      await mountModule(
        this.deps.host,
        (await bundled()).default,
        {
          source: { bundled: use },
          values: values(),
          baseDir,
          audience: use === 'images' ? this.deps.imageOrigin : undefined,
        },
        this.deps.settings.account ?? LOCAL,
      );
    } catch (error) {
      this.#reportFailure(appId, error);
    }
  }

  async #mountMiniApp(manifest: Manifest, values: JsonObject | undefined): Promise<void> {
    const { secrets, config } = this.deps.settings;
    if (config.files?.separateHomes) {
      throw wouldSplit(
        'A Mini App keeps its dataDir and its runs in the home',
        'Serve it from a gateway of its own',
      );
    }
    const { mountMiniApp } = await import('../runtimes/miniapp/index.js');
    mountMiniApp(this.deps.host, manifest, {
      values,
      secrets,
      timeLimits: this.deps.timeLimits,
      connectors: this.#connectors,
      agents: agentRoster(this.deps.settings),
      observers: this.#observers,
      loadApps: () => this.load(),
      log: (message) => log(secrets.redact(message)),
    });
  }

  #reportFailure(appId: string, error: unknown): void {
    reportLoadFailure(this.deps.host, this.deps.settings, appId, { message: messageOf(error) });
  }
}
