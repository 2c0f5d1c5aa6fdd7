import { bounded } from '../host/bounded.js';
import type { CallOptions } from '../host/call-request.js';
import { BUILTINS } from '../host/tasks/builtins.js';
import { abilityOf, formatAppCommand } from '../sdk/commands.js';
import type { AppInvocationContract } from '../sdk/contract.js';
import { AppContractError } from '../sdk/errors.js';
import type { AppCommandReply } from '../sdk/reply.js';
import { validatorOf } from '../sdk/schema.js';
import type { AppEndpoint } from './endpoint.js';

export type InvokeCommand = (command: string, options: CallOptions) => Promise<AppCommandReply | undefined>;

/** An app that is reached by text commands, through a function that the embedding program gives. */
export function commandEndpoint(contract: AppInvocationContract, invoke: InvokeCommand): AppEndpoint {
  const { appId, description, capabilities } = contract;
  const builtins = [...BUILTINS.values()].map(({ declaration }) => declaration);
  return {
    id: appId,
    description,
    capabilities: async () =>
      capabilities.map((capability) => ({
        ...capability,
        ...(capability.requiresConfirmation
          ? { permission: 'ask', risk: 'confirm' }
          : { permission: 'allow', risk: 'plain' }),
      })),
    async call(capabilityId, parameters, options) {
      // Dropping it in silence would let a repeated call run twice.
      if (options.requestId && invoke.length === 1) {
        const message =
          'This server cannot honour a requestId, as its invoke function does not declare (command, options). Leave it out.';
        throw new AppContractError('INVALID_PARAMETERS', message);
      }
      const known = BUILTINS.has(capabilityId) ? { ...contract, capabilities: builtins } : contract;
      const { inputSchema } = abilityOf(known, capabilityId);
      validatorOf(inputSchema); // compiled outside the time limit
      const command = bounded(inputSchema, () => formatAppCommand(known, capabilityId, parameters));
      const reply = await invoke(command, options);
      if (reply) return reply;
      throw new AppContractError('CAPABILITY_UNAVAILABLE', `${appId} did not handle "${capabilityId}".`);
    },
  };
}
