import type { CallOptions } from '../host/calls.js';
import type { ApplicationHost, OfferedCapability } from '../host/host.js';
import type { AppReply } from '../sdk/reply.js';

/** One app, as the two tools need it. */
export interface AppEndpoint {
  readonly id: string;
  readonly description: string;
  capabilities(): Promise<OfferedCapability[]>;
  call(capabilityId: string, parameters: unknown, options: CallOptions): Promise<AppReply>;
}

export function hostEndpoint(host: ApplicationHost, appId: string): AppEndpoint {
  return {
    id: appId,
    description: host.app(appId).description,
    capabilities: () => host.capabilities(appId),
    call: (capabilityId, parameters, options) => host.call(appId, capabilityId, parameters, options),
  };
}
