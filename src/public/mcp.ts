import { randomUUID } from 'node:crypto';
import {
  type AnyMcpServer,
  appTools,
  commandEndpoint,
  type InvokeCommand,
  registerTools,
} from '../bridge/index.js';
import { createCaller } from '../host/index.js';
import type { AppInvocationContract } from '../sdk/index.js';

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
