import { McpServer, ProtocolErrorCode, type RegisteredTool } from '@modelcontextprotocol/server';
import { EMPTY_LISTS } from '../host/apps/library.js';
import type { Caller } from '../host/caller.js';
import type { ApplicationHost } from '../host/host.js';
import { AppContractError } from '../sdk/errors.js';
import { isRecord } from '../sdk/json.js';
import { errorReply } from '../sdk/reply.js';
import { VERSION } from '../sdk/version.js';
import { holdForDecision } from './approval-prompts.js';
import { hostEndpoint } from './endpoint.js';
import { hubTools } from './hub.js';
import { type LibraryEndpoint, registerLibrary } from './library.js';
import type { OpenHandover } from './questions.js';
import { type Edge, registerTools } from './register.js';
import { verifyState } from './request-state.js';
import { appTools, type Tool } from './tools.js';

/** All that one MCP server offers. It is built once; the `McpServer`s made from it hold no state of their own. */
export interface Surface {
  info: { name: string; version: string };
  tools: Tool[];
  library?: LibraryEndpoint;
}

function readerOf(host: ApplicationHost, appId: string): LibraryEndpoint['read'] {
  return (what, parameters, call) =>
    host.read(appId, what, parameters, {
      ...call,
      hold: (waiting) => holdForDecision(host, waiting, call, call),
    });
}

export function appSurface(host: ApplicationHost, appId: string, openHandover?: OpenHandover): Surface {
  const library: LibraryEndpoint = {
    read: readerOf(host, appId),
    watch: (onChange) => host.watchLibrary(appId, onChange),
  };
  return {
    info: { name: `gatehouse-${appId}`, version: VERSION },
    tools: appTools(hostEndpoint(host, appId), openHandover),
    ...(host.hasLibrary(appId) && { library }),
  };
}

export function hubSurface(host: ApplicationHost, openHandover?: OpenHandover): Surface {
  // The hub lists no resources, but a reply may name one of ours, such as a whole image.
  const library: LibraryEndpoint = {
    async read(what, parameters, call) {
      const empty = EMPTY_LISTS[what];
      if (empty) return { appId: '', status: 'success', text: '', data: empty };
      const appId = /^gatehouse:\/\/([^/]+)\//.exec(isRecord(parameters) ? String(parameters.uri) : '')?.[1];
      if (appId && host.hasLibrary(appId)) return readerOf(host, appId)(what, parameters, call);
      const notHere = new AppContractError(
        'UNKNOWN_APP',
        "The hub has only gatehouse:// resources, and no prompts. Connect to the app's own server for the others.",
      );
      return { ...errorReply('', notHere), data: { rpcCode: ProtocolErrorCode.InvalidParams } };
    },
  };
  return { info: { name: 'gatehouse', version: VERSION }, tools: hubTools(host, openHandover), library };
}

/** `describeFor` words the tools' descriptions for one caller, where the server has only that one. */
export function createServer(
  { info, tools, library }: Surface,
  edge: Edge,
): { server: McpServer; describeFor(caller: Caller): void } {
  const server = new McpServer(info, {
    capabilities: { tools: { listChanged: false } },
    requestState: { verify: verifyState },
  });
  const registered = registerTools(server, tools, edge) as RegisteredTool[];
  if (library) registerLibrary(server, library, edge);
  const describeFor = (caller: Caller): void => {
    for (const [index, tool] of registered.entries())
      tool.description = tools[index]?.describe?.(caller) ?? tool.description;
  };
  return { server, describeFor };
}
