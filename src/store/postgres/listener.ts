import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { clientConfig } from './pool.js';

export const CHANNEL = 'gatehouse';
const RECONNECT_MS = 250;

/** Hears of other processes' writes, on a connection of its own that it keeps from first use. */
export class Listener {
  /** Goes with this process's notifications, which it need not hear. */
  readonly #id = randomUUID();
  readonly #watchers = new Set<(scope?: string) => void>();
  #client?: pg.Client;
  #retry?: NodeJS.Timeout;
  #closed = false;

  constructor(private readonly url: string) {}

  /** What a writer of this process sends with its commit. */
  notice(scope = ''): string {
    return `${this.#id} ${scope}`;
  }

  watch(onChange: (scope?: string) => void): () => void {
    this.#watchers.add(onChange);
    if (!this.#client) this.#listen();
    return () => this.#watchers.delete(onChange);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.#client?.end();
  }

  async #listen(): Promise<void> {
    const client = new pg.Client(clientConfig(this.url));
    this.#client = client;
    const again = (): void => {
      if (this.#closed || this.#client !== client) return;
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#listen(), RECONNECT_MS).unref();
      client.end();
    };
    client.on('error', again).on('notification', ({ payload = '' }) => {
      const [writer, scope] = payload.split(' ');
      if (writer !== this.#id) this.#announce(scope);
    });
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
      this.#announce(); // whatever was written until now went unheard
    } catch {
      again(); // the watcher's own query will report what is wrong
    }
  }

  #announce(scope?: string): void {
    for (const watcher of this.#watchers) watcher(scope);
  }
}
