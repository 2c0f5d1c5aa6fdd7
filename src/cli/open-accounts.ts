import { LOCAL } from '../host/accounts/account.js';
import type { ApplicationHost } from '../host/host.js';
import { gatewayStopping } from '../host/tasks/endings.js';
import type { SharedServers } from '../runtimes/mcp/shared-servers.js';
import type { Gateway } from './gateway.js';

const IDLE_MS = 30 * 60_000; // then its servers stop, and start again at their next use

type Create = (account: string, accounts: OpenAccounts, beside?: ApplicationHost) => Gateway;

interface Open {
  gateway: Gateway;
  closed: AbortController;
  holds: number;
  usedAt: number;
}

export interface Held {
  gateway: Gateway;
  /** Aborted when the account closes, for lack of use. */
  closed: AbortSignal;
  release(): void;
}

/** A Mini App may be at work by itself, or for another replica. */
const isAtRest = ({ host }: Gateway): boolean =>
  host.isAtRest && !host.apps().some(({ hasPage, state }) => hasPage && state === 'ready');

/** The accounts that this process serves now. Each has a host of its own, so they share no app, process or login. */
export class OpenAccounts {
  readonly local: Gateway;
  readonly #create: Create;
  readonly #servers: SharedServers;
  readonly #open = new Map<string, Open>();
  readonly #preparations: ((gateway: Gateway) => void)[] = [];
  #closing?: Promise<void>;

  constructor(create: Create, servers: SharedServers) {
    this.#create = create;
    this.#servers = servers;
    this.local = create(LOCAL, this);
    this.#open.set(LOCAL, { gateway: this.local, closed: new AbortController(), holds: 1, usedAt: 0 });
  }

  get gateways(): Gateway[] {
    return [...this.#open.values()].map(({ gateway }) => gateway);
  }

  /** Does this to every account that is open, and to each that opens later. */
  prepareEach(prepare: (gateway: Gateway) => void): void {
    this.#preparations.push(prepare);
    for (const gateway of this.gateways) prepare(gateway);
  }

  /** Keeps an account open until it is released. */
  hold(account: string): Held {
    const open = this.#open.get(account) ?? this.#add(account);
    open.holds++;
    const release = (): void => {
      open.holds--;
      open.usedAt = performance.now();
    };
    return { gateway: open.gateway, closed: open.closed.signal, release };
  }

  /** Runs `work` in an account whose apps are loaded. */
  async use<T>(account: string, work: (gateway: Gateway) => T | Promise<T>): Promise<T> {
    const { gateway, release } = this.hold(account);
    try {
      await gateway.load();
      return await work(gateway);
    } finally {
      release();
    }
  }

  /** For text that could come from any account. */
  redact(text: string): string {
    return this.gateways.reduce((rest, { settings }) => settings.secrets.credentials.redact(rest), text);
  }

  async closeIdle(): Promise<void> {
    for (const [account, { gateway, closed, holds, usedAt }] of this.#open) {
      if (holds > 0 || performance.now() - usedAt < IDLE_MS || !isAtRest(gateway)) continue;
      this.#open.delete(account);
      closed.abort();
      await gateway.host.close();
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#closeAll();
    return this.#closing;
  }

  /** All drain together. The local host lets go of the store, so it ends last. */
  async #closeAll(): Promise<void> {
    await Promise.all(this.gateways.map(({ host }) => host.drain()));
    await this.#servers.stop();
    await Promise.all(this.gateways.slice(1).map(({ host }) => host.close()));
    await this.local.host.close();
  }

  #add(account: string): Open {
    if (this.#closing) throw gatewayStopping();
    const gateway = this.#create(account, this, this.local.host);
    for (const prepare of this.#preparations) prepare(gateway);
    const open = { gateway, closed: new AbortController(), holds: 0, usedAt: performance.now() };
    this.#open.set(account, open);
    return open;
  }
}
