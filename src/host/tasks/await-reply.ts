import type { AppReply } from '../../sdk/reply.js';
import type { HostParts } from '../assemble.js';
import { recordCall } from '../audit/call-row.js';
import { type CallOptions, callerIn } from '../call-request.js';
import { noSuchTask } from './ledger.js';

export type ReplyWait = CallOptions & { ms?: number; spentMs?: number };

/** Collecting a reply this way is recorded as the `gatehouse.task` call that it saves the caller. */
export async function awaitReply(
  { tasks, ledger, services }: HostParts,
  appId: string,
  id: string,
  { ms, spentMs = 0, ...options }: ReplyWait,
): Promise<AppReply> {
  const session = services.session();
  const startedAt = services.now();
  const task = await tasks.find(session, appId, id);
  if (!task) throw noSuchTask();
  const waited = await ledger.wait(task, { ...options, ms: ms ?? services.timing.holdMs - spentMs });
  const reply = await ledger.collect(waited, options);
  if (waited.endedAt !== null)
    recordCall(
      services,
      session,
      { caller: callerIn(options), appId, capabilityId: 'gatehouse.task' },
      { reply, startedAt },
    );
  return services.desk.withReviewUrl(reply);
}
