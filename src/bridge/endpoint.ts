import type { OfferedCapability } from '../host/apps/summaries.js';
import type { Caller } from '../host/caller.js';
import type { ApplicationHost } from '../host/host.js';
import type { AppReply } from '../sdk/reply.js';
import { holdForDecision } from './approval-prompts.js';
import type { AskAbout, ClientCall } from './tool-request.js';

/** One app, as the two tools need it. */
export interface AppEndpoint {
  readonly id: string;
  readonly description: string;
  capabilities(caller: Caller): Promise<OfferedCapability[]>;
  call(capabilityId: string, parameters: unknown, call: ClientCall): Promise<AppReply>;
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
    capabilities: (caller) => host.capabilities(appId, caller),
    call(capabilityId, parameters, call) {
      const options = call.ask ? { ...call, ask: labelled(appId, call.ask) } : call;
      return host.call(appId, capabilityId, parameters, {
        ...options,
        hold: (waiting) => holdForDecision(host, waiting, call, options),
      });
    },
  };
}
