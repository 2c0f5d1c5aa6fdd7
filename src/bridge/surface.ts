import { McpServer } from '@modelcontextprotocol/server';
import type { ApplicationHost } from '../host/host.js';
import { VERSION } from '../sdk/version.js';
import { hostEndpoint } from './endpoint.js';
import { registerTools } from './register.js';
import { appTools, type Tool } from './tools.js';

/** All that one MCP server offers. It is built once; the `McpServer`s made from it hold no state of their own. */
export interface Surface {
  info: { name: string; version: string };
  tools: Tool[];
}

export function appSurface(host: ApplicationHost, appId: string): Surface {
  return {
    info: { name: `gatehouse-${appId}`, version: VERSION },
    tools: appTools(hostEndpoint(host, appId)),
  };
}

export function createServer({ info, tools }: Surface, fallbackClient?: string): McpServer {
  const server = new McpServer(info, { capabilities: { tools: { listChanged: false } } });
  registerTools(server, tools, fallbackClient);
  return server;
}
