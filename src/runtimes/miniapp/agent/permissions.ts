import type { MiniAppAgentInteraction } from '../../../sdk/index.js';
import { invalidArguments } from '../errors.js';
import type { ReplyInput } from './inputs.js';
import type { OpenTool, PendingPermission } from './prompt.js';

/** A request need not repeat what the agent has said of the call before. */
export function permissionEvent(
  { id, request }: PendingPermission,
  known: OpenTool | undefined,
): MiniAppAgentInteraction {
  const { name, title, kind, rawInput } = request.toolCall;
  const toolName = name ?? known?.name ?? title ?? kind ?? 'tool';
  return {
    type: 'permission.requested',
    requestId: id,
    toolName,
    toolInput: JSON.stringify(rawInput ?? known?.rawInput),
    reason: title ?? known?.title ?? `The agent asks to use ${toolName}.`,
  };
}

/** Never picks an option that the agent would remember: an app decides one call, and writes no rule. */
export function decide(ask: PendingPermission, decision: ReplyInput['decision']): void {
  const wanted = decision === 'allowOnce' ? 'allow_once' : 'reject_once';
  const option = ask.request.options.find(({ kind }) => kind === wanted);
  if (!option && decision === 'allowOnce') {
    decide(ask, 'deny');
    throw invalidArguments(
      "The agent offers no way to allow this only once, so it was denied. Allow it in the agent's own settings.",
    );
  }
  ask.settle({
    outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
  });
}
