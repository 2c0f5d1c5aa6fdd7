import { appSurface, hubSurface } from '../bridge/index.js';
import { embedderCaller } from '../host/index.js';
import { messageOf } from '../sdk/index.js';
import type { AgentAccess } from './access.js';
import { type McpEndpoint, mcpEndpoint } from './mcp-http.js';
import { Refusal } from './responses.js';

const NO_PROJECT = embedderCaller();

type ByApp = Map<string | undefined, McpEndpoint & { stamp: string | number }>;

/** The MCP servers of the open accounts, each made at its first request. */
export class Endpoints {
  readonly #made = new Map<AgentAccess, ByApp>();

  /** Without an app, the hub. */
  async of(access: AgentAccess, appId: string | undefined): Promise<McpEndpoint> {
    const { apps } = access.agent;
    if (appId && !apps.has(appId)) await apps.refresh();
    const endpoints = this.#made.get(access) ?? this.#add(access);
    try {
      // A surface holds an app's description, and the hub's the list of apps.
      const app = appId && apps.get(appId, NO_PROJECT);
      const stamp = app ? `${app.version} ${app.description}` : apps.edition;
      const known = endpoints.get(appId);
      if (known?.stamp === stamp) return known;
      const endpoint = { ...mcpEndpoint(appId ? appSurface(access, appId) : hubSurface(access)), stamp };
      endpoints.set(appId, endpoint);
      return endpoint;
    } catch (error) {
      throw new Refusal(404, messageOf(error));
    }
  }

  async close(): Promise<void> {
    const all = [...this.#made.values()].flatMap((endpoints) => [...endpoints.values()]);
    await Promise.all(all.map((endpoint) => endpoint.close()));
  }

  #add(access: AgentAccess): ByApp {
    const endpoints: ByApp = new Map();
    this.#made.set(access, endpoints);
    access.released.addEventListener('abort', () => this.#made.delete(access));
    return endpoints;
  }
}
