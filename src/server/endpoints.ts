import { appSurface, hubSurface } from '../bridge/surface.js';
import { embedderCaller } from '../host/caller.js';
import { messageOf } from '../sdk/errors.js';
import { type McpEndpoint, mcpEndpoint } from './mcp-http.js';
import { Refusal } from './responses.js';
import type { Workspace } from './workspace.js';

const NO_PROJECT = embedderCaller();

type ByApp = Map<string | undefined, McpEndpoint & { stamp: string | number }>;

/** The MCP servers of the open accounts, each made at its first request. */
export class Endpoints {
  readonly #made = new Map<Workspace, ByApp>();

  /** Without an app, the hub. */
  async of(workspace: Workspace, appId: string | undefined): Promise<McpEndpoint> {
    const { host } = workspace;
    if (appId && !host.has(appId)) await host.refreshApps();
    const endpoints = this.#made.get(workspace) ?? this.#add(workspace);
    try {
      // A surface holds an app's description, and the hub's the list of apps.
      const app = appId && host.app(appId, NO_PROJECT);
      const stamp = app ? `${app.version} ${app.description}` : host.edition;
      const known = endpoints.get(appId);
      if (known?.stamp === stamp) return known;
      const handover = () => host.handover();
      const surface = appId ? appSurface(host, appId, handover) : hubSurface(host, handover);
      const endpoint = { ...mcpEndpoint(surface), stamp };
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

  #add(workspace: Workspace): ByApp {
    const endpoints: ByApp = new Map();
    this.#made.set(workspace, endpoints);
    workspace.closed.addEventListener('abort', () => this.#made.delete(workspace));
    return endpoints;
  }
}
