import type { AppStorage } from '../../services/app-storage/index.js';
import type { ServerInstances } from './instances.js';

/** The servers whose entries say that all accounts use one process. They outlive any one account. */
export class SharedServers {
  readonly #servers = new Map<string, ServerInstances>();

  constructor(private readonly storageOf: (appId: string) => AppStorage) {}

  of(appId: string, create: (storage: AppStorage) => ServerInstances): ServerInstances {
    const server = this.#servers.get(appId) ?? create(this.storageOf(appId));
    this.#servers.set(appId, server);
    return server;
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#servers.values()].map((server) => server.stop()));
  }
}
