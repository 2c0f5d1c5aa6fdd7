import { pathToFileURL } from 'node:url';
import type { AppState, LibraryPart } from '../../host/app.js';
import type { AppStorage } from '../../host/app-storage.js';
import type { Caller, Root } from '../../host/caller.js';
import { digestOf } from '../../host/digest.js';
import { contains, realPathOf } from '../../host/paths.js';
import type { Secrets } from '../../host/secrets.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { LocalServer, RemoteServer, ServerEntry } from '../../sdk/server-entry.js';
import { Upstream } from './upstream.js';
import type { Dial } from './wire.js';

/** An entry with one caller's project and roots filled in. */
interface Resolved {
  server: LocalServer | RemoteServer;
  roots?: Root[];
  /** Both of these, for the app's fingerprint. */
  source: JsonObject;
}

const rootsOf = ({ roots, project }: Caller): Root[] =>
  roots?.length ? [...roots] : project ? [{ uri: pathToFileURL(project).href }] : [];

/** The servers that one `mcpServers` entry stands for: one for each set of resolved values, and each caller that has its own. */
export class ServerInstances {
  readonly watchers = new Set<(part: LibraryPart) => void>();
  readonly #entry: ServerEntry;
  readonly #storage: AppStorage;
  readonly #secrets: Secrets;
  readonly #resolved = new Map<string, Resolved>();
  /** By process key. The callers that have none share the empty one. */
  readonly #upstreams = new Map<string, Map<Resolved, Upstream>>();

  constructor(entry: ServerEntry, storage: AppStorage, secrets: Secrets) {
    this.#entry = entry;
    this.#storage = storage;
    this.#secrets = secrets;
  }

  existsFor({ project }: Caller): boolean {
    const { projects } = this.#entry;
    if (!projects) return true;
    return (
      project !== undefined && projects.some((folder) => contains(realPathOf(folder), realPathOf(project)))
    );
  }

  source(caller: Caller): JsonObject {
    return this.#resolve(caller).source;
  }

  /** Nothing starts until it is used. */
  of(caller: Caller): Upstream {
    const resolved = this.#resolve(caller);
    const processKey = caller.processKey ?? '';
    const own = this.#upstreams.get(processKey) ?? new Map<Resolved, Upstream>();
    const known = own.get(resolved);
    if (known) return known;
    // The caller has moved to another project. Its old server ends with its last call.
    for (const earlier of own.values()) earlier.disconnect();
    const upstream = this.#create(resolved);
    this.#upstreams.set(processKey, own.set(resolved, upstream));
    return upstream;
  }

  /** That of the one in the best state. */
  status(): AppState {
    const states = this.#all().map((upstream) => upstream.status());
    const first = (wanted: AppState['state']) => states.find(({ state }) => state === wanted);
    return first('ready') ?? first('unavailable') ?? { state: 'idle' };
  }

  async release(processKey: string): Promise<void> {
    const own = [...(this.#upstreams.get(processKey)?.values() ?? [])];
    this.#upstreams.delete(processKey);
    await Promise.all(own.map((upstream) => upstream.stop()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all().map((upstream) => upstream.stop()));
  }

  #all(): Upstream[] {
    return [...this.#upstreams.values()].flatMap((own) => [...own.values()]);
  }

  #resolve(caller: Caller): Resolved {
    const { id, usesProject, roots: offersRoots, serverFor } = this.#entry;
    const roots = offersRoots ? rootsOf(caller) : undefined;
    const key = usesProject || roots ? JSON.stringify([usesProject && caller.project, roots]) : '';
    const known = this.#resolved.get(key);
    if (known) return known;
    try {
      const server = serverFor(caller.project);
      const resolved = { server, roots, source: roots ? { ...server, roots } : server };
      this.#resolved.set(key, resolved);
      return resolved;
    } catch (cause) {
      throw new AppContractError('APP_UNAVAILABLE', `${id} is unavailable. ${messageOf(cause)}`, { cause });
    }
  }

  #create({ server, roots, source }: Resolved): Upstream {
    const { id: appId, startMs, offers } = this.#entry;
    return new Upstream({
      appId,
      listingKey: `tools ${digestOf(source)}`,
      storage: this.#storage,
      secrets: this.#secrets,
      startMs,
      offers,
      roots,
      onListChanged: (part) => {
        for (const watcher of this.watchers) watcher(part);
      },
      dial: () => this.#dial(server),
    });
  }

  async #dial(server: LocalServer | RemoteServer): Promise<Dial> {
    const secrets = this.#secrets;
    if ('command' in server) return (await import('./dial-stdio.js')).dialStdio(server, secrets);
    const [{ dialHttp }, { storedLogin }] = await Promise.all([
      import('./dial-http.js'),
      import('./oauth/stored-login.js'),
    ]);
    const hasOwnHeader = Object.keys(server.headers).some(
      (header) => header.toLowerCase() === 'authorization',
    );
    const login = hasOwnHeader ? undefined : storedLogin(this.#entry.id, server.url, this.#storage, secrets);
    return dialHttp(server, login);
  }
}
