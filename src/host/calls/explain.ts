import type { Explanation } from '../../rules/index.js';
import { assertPayload } from '../../sdk/index.js';
import type { Registry } from '../apps/index.js';
import type { Session } from '../callers/index.js';
import type { Policy } from '../policy/index.js';
import { type ContextFor, Execution } from '../tasks/index.js';
import type { CallRequest } from './request.js';

/** Takes a call as far as the decision. A server whose tools are remembered is not even started. */
export async function explainCall(
  { apps, policy, contextFor }: { apps: Registry; policy: Policy; contextFor: ContextFor },
  session: Session,
  {
    appId,
    capabilityId,
    parameters,
    caller,
  }: Pick<CallRequest, 'appId' | 'capabilityId' | 'parameters' | 'caller'>,
): Promise<Explanation> {
  apps.getFor(session, appId, caller);
  assertPayload(parameters, 'The parameters');
  const target = await apps.resolve(appId, capabilityId, { caller, internal: true, start: false });
  const context = await contextFor(target.app, new Execution(session, caller));
  const { payload } = await target.capability.prepare(parameters, context, { typed: false });
  return policy.explain({ scope: session.scope, caller, target, payload });
}
