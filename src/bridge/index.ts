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
  registerTools(server, appTools(commandEndpoint(contract, invoke)));
}
