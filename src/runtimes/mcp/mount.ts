import { digestOf } from '../../host/digest.js';
import type { ApplicationHost } from '../../host/host.js';
import type { Secrets } from '../../host/secrets.js';
import type { ServerEntry } from '../../sdk/server-entry.js';
import { libraryOf } from './library.js';
import { Upstream } from './upstream.js';

const NAMED_TOOLS = 8;

/** Adds an MCP server to the host as an app. Nothing starts until it is used. */
export function mountServer(host: ApplicationHost, entry: ServerEntry, secrets: Secrets): void {
  const { id, name, description, server, startMs, offers } = entry;
  const storage = host.storage(id);
  const upstream = new Upstream({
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
      stop: () => upstream.stop(),
      library: libraryOf(id, upstream),
    },
    { source: server },
  );
}
