import { join } from 'node:path';
import type { Settings } from '../config/load.js';
import type { ApplicationHost } from '../host/host.js';
import { importModule } from '../runtimes/module/import-module.js';
import { claimedId, mountModule, unmountModule } from '../runtimes/module/mount.js';
import type { Reloader } from '../runtimes/module/reloader.js';
import { describeThrow, locate } from '../runtimes/module/throw-site.js';
import { APP_ID } from '../sdk/catalog.js';
import type { JsonObject } from '../sdk/json.js';
import { reportLoadFailure } from './load-failure.js';
import { log } from './log.js';

interface ModuleEntry {
  file: string;
  /** A guess, for as long as the module has not said. */
  appId: string;
  values(): JsonObject | undefined;
}

/** A module file of the config, and the place that it holds in the host: as its app, or as the reason for its failure. */
export class ModuleApp {
  readonly #host: ApplicationHost;
  readonly #settings: Settings;
  readonly #entry: ModuleEntry;
  readonly #reloader?: Reloader;
  #appId: string;
  #holdsId = false;

  constructor(host: ApplicationHost, settings: Settings, entry: ModuleEntry, reloader?: Reloader) {
    this.#host = host;
    this.#settings = settings;
    this.#entry = entry;
    this.#reloader = reloader;
    this.#appId = entry.appId;
  }

  /** False if it failed, which is then reported. */
  async load(): Promise<boolean> {
    const { file, values } = this.#entry;
    const { home, baseDir } = this.#settings;
    const cacheDir = join(home, 'cache');
    const importing = this.#reloader?.import(file, cacheDir) ?? importModule(file, cacheDir);
    // The old code serves until the new one is there. What it prepared must not be run by another.
    await Promise.allSettled([importing]);
    if (this.#holdsId) {
      await this.#host.approvals.withdraw(this.#appId);
      unmountModule(this.#host, this.#appId);
    }
    try {
      const exported = await importing;
      const claimed = claimedId(exported);
      if (typeof claimed === 'string' && APP_ID.test(claimed)) this.#appId = claimed;
      const options = { source: { module: file }, values: values(), baseDir, onThrow: this.#logThrow };
      await mountModule(this.#host, exported, options);
      this.#holdsId = true;
      return true;
    } catch (error) {
      const failure = { ...locate(error, file), remedy: this.#reloader && 'save the file' };
      this.#holdsId = reportLoadFailure(this.#host, this.#settings, this.#appId, failure);
      return false;
    }
  }

  async reloadIfChanged(): Promise<void> {
    if (this.#reloader?.hasChanged(this.#entry.file) && (await this.load())) log(`Reloaded ${this.#appId}.`);
  }

  readonly #logThrow = (call: string, error: unknown): void => {
    const description = describeThrow(call, error, this.#entry.file);
    if (description) log(this.#settings.secrets.redact(description));
  };
}
