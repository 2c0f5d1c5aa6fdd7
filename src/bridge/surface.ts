import { McpServer, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { EMPTY_LISTS } from '../host/apps/library.js';
import type { ApplicationHost } from '../host/host.js';
import { AppContractError } from '../sdk/errors.js';
import { isRecord } from '../sdk/json.js';
import { errorReply } from '../sdk/reply.js';
import { VERSION } from '../sdk/version.js';
import { hostEndpoint } from './endpoint.js';
import { hubTools } from './hub.js';
import { type LibraryEndpoint, registerLibrary } from './library.js';
import type { OpenHandover } from './questions.js';
import { registerTools, type WhenReplied } from './register.js';
import { verifyState } from './request-state.js';
import { appTools, type Tool } from './tools.js';

/** All that one MCP server offers. It is built once; the `McpServer`s made from it hold no state of their own. */
export interface Surface {
  info: { name: string; version: string };
  tools: Tool[];
  library?: LibraryEndpoint;
}

export function appSurface(host: ApplicationHost, appId: string, openHandover?: OpenHandover): Surface {
  const library: LibraryEndpoint = {
    read: (what, parameters, options) => host.read(appId, what, parameters, options),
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
    async read(what, parameters, options) {
      const empty = EMPTY_LISTS[what];
      if (empty) return { appId: '', status: 'success', text: '', data: empty };
      const appId = /^gatehouse:\/\/([^/]+)\//.exec(isRecord(parameters) ? String(parameters.uri) : '')?.[1];
      if (appId && host.hasLibrary(appId)) return host.read(appId, what, parameters, options);
      const notHere = new AppContractError(
        'UNKNOWN_APP',
        "The hub has only gatehouse:// resources, and no prompts. Connect to the app's own server for the others.",
      );
      return { ...errorReply('', notHere), data: { rpcCode: ProtocolErrorCode.InvalidParams } };
    },
  };
  return { info: { name: 'gatehouse', version: VERSION }, tools: hubTools(host, openHandover), library };
}

export function createServer(
  { info, tools, library }: Surface,
  fallbackClient?: string,
  whenReplied?: WhenReplied,
): McpServer {
  const server = new McpServer(info, {
    capabilities: { tools: { listChanged: false } },
    requestState: { verify: verifyState },
  });
  registerTools(server, tools, fallbackClient, whenReplied);
  if (library) registerLibrary(server, library, fallbackClient);
  return server;
}
