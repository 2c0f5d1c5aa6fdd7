import { join } from 'node:path';
import { log } from '../platform/index.js';
import {
  claimedId,
  describeThrow,
  importModule,
  locate,
  mountModule,
  type Reloader,
} from '../runtimes/module/index.js';
import { APP_ID, type JsonObject, LOCAL } from '../sdk/index.js';
import type { RuntimeHost } from '../services/account-host/index.js';
import type { Settings } from './config/index.js';
import { reportLoadFailure } from './load-failure.js';

interface ModuleEntry {
  file: string;
  /** Guessed from the file's name, and used until the module gives its own id. */
  appId: string;
  values(): JsonObject | undefined;
}

export interface ModuleDependencies {
  host: RuntimeHost;
  settings: Settings;
  /** Ends an app's waiting requests, before its code is replaced. */
  withdrawRequests(appId: string): Promise<void>;
}

/** A module file of the config. It is mounted as its app or, if it fails to load, as an app that says why. */
export class ModuleApp {
  #appId: string;
  #holdsId = false;

  constructor(
    private readonly deps: ModuleDependencies,
    readonly entry: ModuleEntry,
    private readonly reloader?: Reloader,
  ) {
    this.#appId = entry.appId;
  }

  /** False if it failed, which is then reported. */
  async load(): Promise<boolean> {
    const { file, values } = this.entry;
    const { home, baseDir } = this.deps.settings;
    const cacheDir = join(home, 'cache');
    const importing = this.reloader?.import(file, cacheDir) ?? importModule(file, cacheDir);
    // The old code serves until the new one is there. Its waiting requests end, since the new code must not run them.
    await Promise.allSettled([importing]);
    if (this.#holdsId) {
      await this.deps.withdrawRequests(this.#appId);
      this.deps.host.unmount(this.#appId); // not awaited, so that no call finds the app missing in between
    }
    try {
      const exported = await importing;
      const claimed = claimedId(exported);
      if (typeof claimed === 'string' && APP_ID.test(claimed)) this.#appId = claimed;
      const options = { source: { module: file }, values: values(), baseDir, onThrow: this.#logThrow };
      await mountModule(this.deps.host, exported, options, this.deps.settings.account ?? LOCAL);
      this.#holdsId = true;
      return true;
    } catch (error) {
      const failure = { ...locate(error, file), remedy: this.reloader && 'save the file' };
      this.#holdsId = reportLoadFailure(this.deps.host, this.deps.settings, this.#appId, failure);
      return false;
    }
  }

  async reloadIfChanged(): Promise<void> {
    if (this.reloader?.hasChanged(this.entry.file) && (await this.load())) log(`Reloaded ${this.#appId}.`);
  }

  readonly #logThrow = (call: string, error: unknown): void => {
    const description = describeThrow(call, error, this.entry.file);
    if (description) log(this.deps.settings.secrets.redact(description));
  };
}
