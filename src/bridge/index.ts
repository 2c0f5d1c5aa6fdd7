import { randomUUID } from 'node:crypto';
import { createCaller } from '../host/caller.js';
import type { AppInvocationContract } from '../sdk/contract.js';
import { commandEndpoint, type InvokeCommand } from './command-endpoint.js';
import { type AnyMcpServer, registerTools } from './register.js';
import { appTools } from './tools.js';

export type { AnyMcpServer, InvokeCommand };

/**
 * Registers `get_capabilities` and `invoke_capability` for one app. The bridge approves nothing: pass an
 * `invoke` that goes through the host.
 *
 * @example
 * registerAppCapabilities(server, contract, (command, options) => host.invoke(contract.appId, command, options));
 */
export function registerAppCapabilities(
  server: AnyMcpServer,
  contract: AppInvocationContract,
  invoke: InvokeCommand,
): void {
  const connection = randomUUID();
  registerTools(server, appTools(commandEndpoint(contract, invoke)), {
    // Over HTTP without sessions, a program makes a new server for each request.
    callerOf: ({ name, sessionId, isHttp }) =>
      createCaller({ kind: 'mcp', name, identity: sessionId ?? (isHttp ? `named ${name}` : connection) }),
  });
}
