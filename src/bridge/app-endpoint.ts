import type { Caller, OfferedCapability } from '../host/index.js';
import { type AppReply, type PendingCall, toReply } from '../sdk/index.js';
import { holdForDecision } from './approval-prompts.js';
import type { McpAccess } from './mcp-access.js';
import type { AskAbout, ClientCall } from './tool-request.js';

/** One app, as the two tools need it. */
export interface AppEndpoint {
  readonly id: string;
  readonly description: string;
  capabilities(caller: Caller): Promise<OfferedCapability[]>;
  instructions?(caller: Caller): Promise<string | undefined>;
  call(capabilityId: string, parameters: unknown, call: ClientCall): Promise<AppReply>;
}

/** So that a person never takes an app's question for one of ours. */
function labelled(appId: string, ask: AskAbout): AskAbout {
  const label = `The app "${appId}" asks (this is not a Gatehouse approval):`;
  return (question, ...rest) => ask({ ...question, message: `${label}\n${question.message}` }, ...rest);
}

export function hostEndpoint(access: McpAccess, appId: string, { onHub = false } = {}): AppEndpoint {
  const { agent } = access;
  return {
    id: appId,
    description: agent.apps.get(appId).description,
    capabilities: (caller) => agent.apps.capabilities(appId, caller),
    instructions: (caller) => agent.apps.instructions(appId, caller),
    async call(capabilityId, parameters, call) {
      const options = call.ask ? { ...call, ask: labelled(appId, call.ask) } : call;
      const hold = (waiting: PendingCall) => holdForDecision(access, waiting, call, options);
      return toReply(await agent.call(appId, capabilityId, parameters, { ...options, hold }), { onHub });
    },
  };
}
