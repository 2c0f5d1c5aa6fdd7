import { McpServer } from '@modelcontextprotocol/server';
import type { ApplicationHost } from '../host/host.js';
import { VERSION } from '../sdk/version.js';
import { hostEndpoint } from './endpoint.js';
import { hubTools } from './hub.js';
import { type LibraryEndpoint, registerLibrary } from './library.js';
import { registerTools } from './register.js';
import { appTools, type Tool } from './tools.js';

/** All that one MCP server offers. It is built once; the `McpServer`s made from it hold no state of their own. */
export interface Surface {
  info: { name: string; version: string };
  tools: Tool[];
  library?: LibraryEndpoint;
}

export function appSurface(host: ApplicationHost, appId: string): Surface {
  const library: LibraryEndpoint = {
    read: (what, parameters, options) => host.read(appId, what, parameters, options),
    watch: (onChange) => host.watchLibrary(appId, onChange),
  };
  return {
    info: { name: `gatehouse-${appId}`, version: VERSION },
    tools: appTools(hostEndpoint(host, appId)),
    ...(host.hasLibrary(appId) && { library }),
  };
}

export function hubSurface(host: ApplicationHost): Surface {
  return { info: { name: 'gatehouse', version: VERSION }, tools: hubTools(host) };
}

export function createServer({ info, tools, library }: Surface, fallbackClient?: string): McpServer {
  const server = new McpServer(info, { capabilities: { tools: { listChanged: false } } });
  registerTools(server, tools, fallbackClient);
  if (library) registerLibrary(server, library, fallbackClient);
  return server;
}
