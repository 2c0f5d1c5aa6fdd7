import { type Decision, isNewConcern } from '../../rules/index.js';
import type { AppContractError } from '../../sdk/index.js';
import { savedRevision, type Transaction } from '../../store/index.js';
import type { Permit, Prepared, Target } from '../apps/index.js';
import { changedSinceReview, deniedByRule, notSeconded } from '../task-errors.js';
import { approvalDigestOf, callKeyOf } from './digest.js';
import { endWithError } from './end.js';
import { lastPosition, takesTurns } from './order.js';
import { readTask } from './settle.js';
import { type Approved, type Lease, move, type Running, type Task } from './states.js';
import { voidTicket } from './wait-again.js';

interface Spending {
  /** The task as this process read it, before it started the app. */
  seen: Task;
  /** What is about to run. The digest is made anew from these two, and not read from the task. */
  target: Target;
  prepared: Prepared;
  /** What policy says of the call now. */
  decision: Decision;
  lease: Lease;
  /** Only for the error's text: what differs from the definition that was reviewed. */
  changed?: string[];
}

/** Why an approved call must not run after all, if there is a reason. */
function objectionTo(
  task: Approved,
  { target, prepared, decision, changed }: Spending,
): AppContractError | undefined {
  const digest = approvalDigestOf({ ...task, callKey: callKeyOf(task.scope, target, prepared) });
  if (digest !== task.approvedDigest) return changedSinceReview(changed);
  if (decision.permission === 'deny') return deniedByRule(decision.rule, decision.cause);
  // A link has changed, and the path now leads to a place that the approver was not warned of.
  if (decision.permission === 'ask' && isNewConcern(decision.reason, task.askedBy))
    return changedSinceReview();
  const wantsSecond = decision.permission === 'ask' && decision.reason.by === 'second-person';
  return wantsSecond && !task.seconded ? notSeconded() : undefined;
}

/**
 * Turns an approval into the permit to run. Of all who try for one approval, in any process, only the first finds the
 * task approved. The transaction is on disk before the caller runs the call, so a crash cannot bring the ticket back.
 * Without a permit the call must not run: it is not this process's to run now, or it has just ended or been made to wait again.
 */
export async function spend(
  tx: Transaction,
  spending: Spending,
): Promise<{ task: Running; permit: Permit } | undefined> {
  const { seen, target, prepared, lease } = spending;
  const task = await readTask(tx, seen.scope, seen.id);
  if (task.status !== 'queued') return undefined;
  // Another process has adopted it, or this is a later approval than the one that was read.
  if (task.epoch !== seen.epoch || task.revision !== seen.revision) return undefined;
  if (task.ticketExpiresAt === null) return undefined; // it is not its turn

  const objection = objectionTo(task, spending);
  if (objection) return void (await endWithError(tx, task, objection));
  // The app's saved settings are not in the digest, so their revision is compared here.
  const configured = target.app.configuration ? await savedRevision(tx.db, task) : task.configured;
  if (configured !== task.configured)
    return void (await voidTicket(tx, task, 'settings-changed', { configured }));

  const running = {
    ...lease,
    status: 'running',
    dispatchedAt: tx.now,
    ticketHash: null,
    ticketExpiresAt: null,
    blocksUpTo: takesTurns(task) ? await lastPosition(tx.db, task) : null,
  } as const;
  return { task: await move<Running>(tx, task, running, { event: 'dispatch' }), permit: prepared as Permit };
}
