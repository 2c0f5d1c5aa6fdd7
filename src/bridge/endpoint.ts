import type { OfferedCapability } from '../host/apps/summaries.js';
import type { ApplicationHost } from '../host/host.js';
import { RESERVED_PREFIX } from '../sdk/catalog.js';
import type { AppReply } from '../sdk/reply.js';
import { holdForDecision } from './approval-prompts.js';
import type { AskAbout, Caller } from './caller.js';

/** One app, as the two tools need it. */
export interface AppEndpoint {
  readonly id: string;
  readonly description: string;
  capabilities(): Promise<OfferedCapability[]>;
  call(capabilityId: string, parameters: unknown, caller: Caller): Promise<AppReply>;
}

/** So that a person never takes an app's question for one of ours. */
function labelled(appId: string, ask: AskAbout): AskAbout {
  return (question, withdrawn, taskId) =>
    ask(
      {
        ...question,
        message: `The app "${appId}" asks (this is not a Gatehouse approval):\n${question.message}`,
      },
      withdrawn,
      taskId,
    );
}

export function hostEndpoint(host: ApplicationHost, appId: string): AppEndpoint {
  return {
    id: appId,
    description: host.app(appId).description,
    capabilities: () => host.capabilities(appId),
    async call(capabilityId, parameters, caller) {
      const options = caller.ask ? { ...caller, ask: labelled(appId, caller.ask) } : caller;
      const reply = await host.call(appId, capabilityId, parameters, options);
      const gated = reply.status === 'needs-approval' && !capabilityId.startsWith(RESERVED_PREFIX);
      return gated ? holdForDecision(host, reply, caller, options) : reply;
    },
  };
}
