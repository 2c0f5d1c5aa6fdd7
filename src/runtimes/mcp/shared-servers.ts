import type { AppStorage } from '../../host/app-storage.js';
import type { Upstream } from './upstream.js';

/** The servers whose entries say that all accounts use one process. They outlive any one account. */
export class SharedServers {
  readonly #upstreams = new Map<string, Upstream>();

  readonly #storageOf: (appId: string) => AppStorage;

  constructor(storageOf: (appId: string) => AppStorage) {
    this.#storageOf = storageOf;
  }

  of(appId: string, create: (storage: AppStorage) => Upstream): Upstream {
    const upstream = this.#upstreams.get(appId) ?? create(this.#storageOf(appId));
    this.#upstreams.set(appId, upstream);
    return upstream;
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#upstreams.values()].map((upstream) => upstream.stop()));
  }
}
