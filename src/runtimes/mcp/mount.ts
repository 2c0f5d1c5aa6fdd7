import type { AppStorage } from '../../host/app-storage.js';
import { digestOf } from '../../host/digest.js';
import type { ApplicationHost } from '../../host/host.js';
import type { Secrets } from '../../host/secrets.js';
import type { ServerEntry } from '../../sdk/server-entry.js';
import { libraryOf } from './library.js';
import type { SharedServers } from './shared-servers.js';
import { Upstream } from './upstream.js';

const NAMED_TOOLS = 8;

function upstreamOf(
  { id, server, startMs, offers }: ServerEntry,
  storage: AppStorage,
  secrets: Secrets,
): Upstream {
  return new Upstream({
    appId: id,
    listingKey: `tools ${digestOf(server)}`,
    storage,
    secrets,
    startMs,
    offers,
    async dial() {
      if ('command' in server) return (await import('./dial-stdio.js')).dialStdio(server, secrets);
      const [{ dialHttp }, { storedLogin }] = await Promise.all([
        import('./dial-http.js'),
        import('./oauth/stored-login.js'),
      ]);
      const hasOwnHeader = Object.keys(server.headers).some(
        (header) => header.toLowerCase() === 'authorization',
      );
      return dialHttp(server, hasOwnHeader ? undefined : storedLogin(id, server.url, storage, secrets));
    },
  });
}

/** Adds an MCP server to the host as an app. Nothing starts until it is used. */
export function mountServer(
  host: ApplicationHost,
  entry: ServerEntry,
  secrets: Secrets,
  sharedServers: SharedServers,
): void {
  const { id, name, description, server, shared } = entry;
  const create = (storage: AppStorage): Upstream => upstreamOf(entry, storage, secrets);
  const upstream = shared ? sharedServers.of(id, create) : create(host.storage(id));
  host.mount(
    {
      id,
      name,
      version: '0.0.0',
      description: description ?? (/\P{ASCII}/u.test(name) ? name : ''),
      async describe() {
        const tools = [...((await upstream.remembered())?.capabilities.keys() ?? [])];
        const more = tools.length > NAMED_TOOLS ? ` and ${tools.length - NAMED_TOOLS} more` : '';
        return (
          description ??
          (tools.length > 0
            ? `An MCP server: ${tools.slice(0, NAMED_TOOLS).join(', ')}${more}.`
            : `The MCP server ${name}.`)
        );
      },
      status: () => upstream.status(),
      capabilities: async () => (await upstream.known()).capabilities,
      start: async (options) => void (await upstream.current(options)),
      stop: shared ? undefined : () => upstream.stop(),
      library: libraryOf(id, upstream),
    },
    { source: server },
  );
}
