import { AppContractError } from '../../sdk/errors.js';
import type { Prepared, Target } from '../app.js';
import { savedRevision } from '../configuration/saved.js';
import type { Decision } from '../policy.js';
import type { TaskRow } from '../store/tables.js';
import { changedSinceReview, deniedByRule, notSeconded, reconfigured } from './endings.js';
import { approvalDigestOf, callKeyOf } from './keys.js';
import { lockTask } from './ledger.js';
import { abandon, dispatch, type Lease, type Transaction } from './transitions.js';

interface Spending {
  /** The task as it was when this process decided to run it. */
  seen: TaskRow;
  /** What is about to run. The digest is made anew from these, not read from the task. */
  target: Target;
  prepared: Prepared;
  decision: Decision;
  lease: Lease;
}

export function invalidTicket(): AppContractError {
  const message =
    'The ticket is not for this call, or it is spent, revoked or older than 60 s. Have it reviewed again.';
  return new AppContractError('INVALID_APPROVAL', message);
}

/**
 * The one transaction that turns an approval into a dispatch. Of all who try for one approval, one gets
 * the running task, and must then run it; the others get nothing.
 */
export async function spend(
  tx: Transaction,
  { seen, target, prepared, decision, lease }: Spending,
): Promise<TaskRow | undefined> {
  const task = await lockTask(tx, seen.scope, seen.id);
  if (task.status !== 'queued' || task.epoch !== seen.epoch || task.revision !== seen.revision)
    return undefined;
  const digest = approvalDigestOf({ ...task, callKey: callKeyOf(task.scope, target, prepared) });
  const needsSecond = decision.needsSecond || task.needsSecond === 1;
  if (digest !== task.approvedDigest) await abandon(tx, task, changedSinceReview());
  else if (decision.permission === 'deny') await abandon(tx, task, deniedByRule(decision.rule));
  else if (needsSecond && !task.seconded) await abandon(tx, task, notSeconded());
  // The requester can save the app's settings, and so could change what the second person approved.
  else if (needsSecond && target.app.configuration && task.configured !== (await savedRevision(tx.db, task)))
    await abandon(tx, task, reconfigured());
  else return dispatch(tx, task, lease);
  return undefined;
}
