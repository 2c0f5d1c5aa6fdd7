import type { AppStorage } from '../../host/app-storage.js';
import type { ServerInstances } from './instances.js';

/** The servers whose entries say that all accounts use one process. They outlive any one account. */
export class SharedServers {
  readonly #servers = new Map<string, ServerInstances>();

  readonly #storageOf: (appId: string) => AppStorage;

  constructor(storageOf: (appId: string) => AppStorage) {
    this.#storageOf = storageOf;
  }

  of(appId: string, create: (storage: AppStorage) => ServerInstances): ServerInstances {
    const server = this.#servers.get(appId) ?? create(this.#storageOf(appId));
    this.#servers.set(appId, server);
    return server;
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#servers.values()].map((server) => server.stop()));
  }
}
