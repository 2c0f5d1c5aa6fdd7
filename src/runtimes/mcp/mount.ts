import type { Caller } from '../../host/index.js';
import type { Secrets } from '../../platform/index.js';
import type { ServerEntry } from '../../sdk/index.js';
import type { RuntimeHost } from '../../services/account-host/index.js';
import type { AppStorage } from '../../services/app-storage/index.js';
import { ServerInstances, type SharedServers } from './instances.js';
import { serverReads } from './server-reads.js';

const NAMED_TOOLS = 8;

/** Adds an MCP server to the host as an app. Nothing starts until it is used. */
export function mountServer(
  host: Pick<RuntimeHost, 'mount' | 'storage'>,
  entry: ServerEntry,
  secrets: Secrets,
  sharedServers: SharedServers,
): void {
  const { id, name, description, shared } = entry;
  const create = (storage: AppStorage): ServerInstances => new ServerInstances(entry, storage, secrets);
  const instances = shared ? sharedServers.of(id, create) : create(host.storage(id));
  const rememberedTools = async (caller: Caller): Promise<string[]> => [
    ...((await instances.of(caller).remembered())?.capabilities.keys() ?? []),
  ];
  host.mount({
    id,
    name,
    version: '0.0.0',
    description: description ?? (/\P{ASCII}/u.test(name) ? name : ''),
    async describe(caller) {
      if (description) return description;
      // A server that cannot run for this caller is still listed, and says why when it is used.
      const tools = await rememberedTools(caller).catch(() => []);
      const more = tools.length > NAMED_TOOLS ? ` and ${tools.length - NAMED_TOOLS} more` : '';
      return tools.length > 0
        ? `An MCP server: ${tools.slice(0, NAMED_TOOLS).join(', ')}${more}.`
        : `The MCP server ${name}.`;
    },
    instances,
    status: () => instances.status(),
    capabilities: async (caller) => (await instances.of(caller).known()).capabilities,
    knownCapabilities: async (caller) => (await instances.of(caller).remembered())?.capabilities,
    start: async ({ fresh, caller }) => void (await instances.of(caller).current({ fresh })),
    stop: shared ? undefined : () => instances.stop(),
    reads: serverReads(id, instances),
  });
}
