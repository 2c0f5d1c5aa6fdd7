import { McpServer, ProtocolErrorCode, type RegisteredTool } from '@modelcontextprotocol/server';
import { type Caller, EMPTY_LISTS } from '../host/index.js';
import { AppContractError, errorReply, isRecord, type PendingCall, toReply, VERSION } from '../sdk/index.js';
import { hostEndpoint } from './app-endpoint.js';
import { holdForDecision } from './approval-prompts.js';
import { hubTools } from './hub.js';
import type { McpAccess } from './mcp-access.js';
import { verifyState } from './parked-calls.js';
import { registerTools } from './register.js';
import type { TransportContext } from './request-meta.js';
import { type ReadEndpoint, registerReads } from './resources-and-prompts.js';
import { appTools, type Tool } from './tools.js';

/** All that one MCP server offers. It is built once; the `McpServer`s made from it hold no state of their own. */
export interface ServerDefinition {
  info: { name: string; version: string };
  tools: Tool[];
  reads?: ReadEndpoint;
}

function readerOf(access: McpAccess, appId: string): ReadEndpoint['read'] {
  return async (what, parameters, call) => {
    const hold = (waiting: PendingCall) => holdForDecision(access, waiting, call, call);
    return toReply(await access.agent.read(appId, what, parameters, { ...call, hold }));
  };
}

export function defineAppServer(access: McpAccess, appId: string): ServerDefinition {
  const { apps } = access.agent;
  const reads: ReadEndpoint = {
    read: readerOf(access, appId),
    watch: (onChange) => apps.watchLists(appId, onChange),
  };
  return {
    info: { name: `gatehouse-${appId}`, version: VERSION },
    tools: appTools(hostEndpoint(access, appId), access.openMailbox),
    ...(apps.hasReads(appId) && { reads }),
  };
}

export function defineHubServer(access: McpAccess): ServerDefinition {
  // The hub lists no resources, but a reply may name one of ours, such as a whole image.
  const reads: ReadEndpoint = {
    async read(what, parameters, call) {
      const empty = EMPTY_LISTS[what];
      if (empty) return { appId: '', status: 'success', text: '', data: empty };
      const appId = /^gatehouse:\/\/([^/]+)\//.exec(isRecord(parameters) ? String(parameters.uri) : '')?.[1];
      if (appId && access.agent.apps.hasReads(appId)) return readerOf(access, appId)(what, parameters, call);
      const notHere = new AppContractError(
        'UNKNOWN_APP',
        "The hub has only gatehouse:// resources, and no prompts. Connect to the app's own server for the others.",
      );
      return { ...errorReply('', notHere), data: { rpcCode: ProtocolErrorCode.InvalidParams } };
    },
  };
  return { info: { name: 'gatehouse', version: VERSION }, tools: hubTools(access), reads };
}

/** `describeFor` words the tools' descriptions for one caller, where the server has only that one. */
export function createServer(
  { info, tools, reads }: ServerDefinition,
  transport: TransportContext,
): { server: McpServer; describeFor(caller: Caller): void } {
  const server = new McpServer(info, {
    capabilities: { tools: { listChanged: false } },
    requestState: { verify: verifyState },
  });
  const registered = registerTools(server, tools, transport) as RegisteredTool[];
  if (reads) registerReads(server, reads, transport);
  const describeFor = (caller: Caller): void => {
    for (const [index, tool] of registered.entries())
      tool.description = tools[index]?.describe?.(caller) ?? tool.description;
  };
  return { server, describeFor };
}
