import { AppContractError } from '../../sdk/errors.js';
import type { Prepared, Target } from '../app.js';
import { savedRevision } from '../configuration/saved.js';
import type { Decision } from '../policy.js';
import type { TaskRow } from '../store/tables.js';
import { changedSinceReview, deniedByRule, notSeconded } from './endings.js';
import { approvalDigestOf, callKeyOf } from './keys.js';
import { lockTask } from './ledger.js';
import { abandon, dispatch, type Lease, type Transaction, voidTicket } from './transitions.js';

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
  if (task.ticketExpiresAt === null) return undefined; // an earlier call was approved meanwhile, and goes first
  const configured = target.app.configuration ? await savedRevision(tx.db, task) : task.configured;
  const digest = approvalDigestOf({ ...task, callKey: callKeyOf(task.scope, target, prepared) });
  const needsSecond = decision.needsSecond || task.needsSecond === 1;
  if (digest !== task.approvedDigest) await abandon(tx, task, changedSinceReview());
  else if (decision.permission === 'deny') await abandon(tx, task, deniedByRule(decision.rule));
  else if (needsSecond && !task.seconded) await abandon(tx, task, notSeconded());
  else if (configured === task.configured) return dispatch(tx, task, lease);
  else {
    await voidTicket(tx, task, 'settings-changed');
    await tx.db.updateTable('tasks').set({ configured }).where('id', '=', task.id).execute();
  }
  return undefined;
}
