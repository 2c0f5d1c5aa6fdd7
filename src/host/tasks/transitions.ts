import type { Updateable } from 'kysely';
import type { AppContractError } from '../../sdk/errors.js';
import { stringifyJson } from '../../sdk/json.js';
import { errorReply } from '../../sdk/reply.js';
import type { RunResult } from '../app.js';
import { type AuditEntry, writeAudit } from '../audit/writing.js';
import type { Database, Tables, TaskRow } from '../store/tables.js';
import { cancelled, expired, outcomeUnknown } from './endings.js';
import { approvalDigestOf } from './keys.js';
import { isQueueing, lastPosition, nameOf, passTurn, queueOf, type TaskName, TICKET_MS } from './order.js';

// Every change of a task's status is here. Each runs in a write transaction, on a row read in that transaction.

const SECOND_LOOK_MS = 10 * 60_000; // the least time that a person gets for a request that was sent back
const SUMMARY_LENGTH = 500;
const NO_TICKET = {
  approver: null,
  seconded: 0,
  approvedDigest: null,
  ticketHash: null,
  ticketExpiresAt: null,
};

export interface Transaction {
  db: Database;
  now: number;
}

/** Why a request's earlier revision, and any approval of that, no longer counts. */
export interface WaitsAgain {
  reason: 'earlier-failed' | 'earlier-waits' | 'settings-changed' | 'ticket-expired' | 'revoked';
  /** The caller's earlier call that was the cause. */
  earlier?: TaskName;
}

export interface Lease {
  owner: string;
  leaseUntil: number;
}

async function change(
  { db, now }: Transaction,
  task: TaskRow,
  changes: Updateable<Tables['tasks']>,
  audit: Pick<AuditEntry, 'event'> & Partial<AuditEntry>,
): Promise<TaskRow> {
  const changed = { ...task, ...changes, updatedAt: now };
  const { numUpdatedRows } = await db
    .updateTable('tasks')
    .set({ ...changes, updatedAt: now })
    .where('id', '=', task.id)
    .where('status', '=', task.status)
    .where('revision', '=', task.revision)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new Error(`${task.id} is no longer ${task.status}`);
  const {
    scope,
    appId,
    capabilityId,
    callerKind,
    client,
    project,
    requester,
    rule,
    approver,
    id: taskId,
  } = changed;
  const digest = approvalDigestOf(task);
  await writeAudit(db, {
    at: now,
    scope,
    appId,
    capabilityId,
    callerKind,
    client,
    project,
    requester,
    rule,
    approver,
    taskId,
    digest,
    ...audit,
  });
  return changed;
}

export async function approve(
  tx: Transaction,
  task: TaskRow,
  approver: string,
  ticketHash: string | null,
  seconded = false,
): Promise<TaskRow> {
  const ticket = {
    approver,
    seconded: Number(seconded),
    ticketHash,
    approvedDigest: approvalDigestOf(task),
  };
  const queues = isQueueing({ ...task, ticketHash });
  const ticketExpiresAt = queues ? null : tx.now + TICKET_MS;
  const approved = await change(
    tx,
    task,
    { status: 'queued', ...ticket, ticketExpiresAt },
    { event: 'approve' },
  );
  if (queues) await passTurn(tx.db, tx.now, approved);
  return approved;
}

/** The new revision gives a new digest, so that an approval of the old one can never fit again. */
function waitAgain(tx: Transaction, task: TaskRow, why: WaitsAgain): Promise<TaskRow> {
  const isOwnLapse = why.reason === 'ticket-expired' || why.reason === 'revoked';
  const waiting = {
    ...NO_TICKET,
    status: 'needs-approval',
    revision: task.revision + 1,
    waitsAgain: JSON.stringify(why),
    expiresAt: isOwnLapse || task.tied ? task.expiresAt : Math.max(task.expiresAt, tx.now + SECOND_LOOK_MS),
  } as const;
  const outcome = why.reason === 'ticket-expired' ? 'expired' : why.reason;
  return change(tx, task, waiting, { event: 'revoke', outcome });
}

/** What a caller asked after a call may depend on it: a delete must not follow a copy that did not happen. */
async function sendBackLater(
  tx: Transaction,
  task: TaskRow,
  reason: 'earlier-failed' | 'earlier-waits',
): Promise<void> {
  const why = { reason, earlier: nameOf(task) };
  const later = queueOf(tx.db, task).where('position', '>', task.position);
  // The undecided ones get a new digest too, since their approvals may be on the way, as the rest of a batch.
  await tx.db
    .updateTable('tasks')
    .set((row) => ({
      revision: row('revision', '+', 1),
      announced: row('announced', '+', 1),
      waitsAgain: JSON.stringify(why),
    }))
    .where('id', 'in', later.clearSelect().select('id').where('status', '=', 'needs-approval'))
    .execute();
  for (const approved of await later.where('status', '=', 'queued').execute())
    await waitAgain(tx, approved, why);
}

/** Takes an approval back. The task waits again, and so do those that its caller asked after it. */
export async function voidTicket(
  tx: Transaction,
  task: TaskRow,
  reason: 'ticket-expired' | 'revoked' | 'settings-changed',
): Promise<TaskRow> {
  const waiting = await waitAgain(tx, task, { reason });
  if (isQueueing(task)) await sendBackLater(tx, task, 'earlier-waits');
  return waiting;
}

export function adopt(tx: Transaction, task: TaskRow, lease: Lease): Promise<TaskRow> {
  return change(tx, task, { ...lease, epoch: task.epoch + 1 }, { event: 'adopt' });
}

export async function dispatch(tx: Transaction, task: TaskRow, lease: Lease): Promise<TaskRow> {
  const running = {
    blocksUpTo: task.status === 'queued' && isQueueing(task) ? await lastPosition(tx.db, task) : null,
    status: 'running',
    dispatchedAt: tx.now,
    ticketHash: null,
    ticketExpiresAt: null,
  } as const;
  return change(tx, task, { ...running, ...lease }, { event: 'dispatch' });
}

export async function end(
  tx: Transaction,
  task: TaskRow,
  result: RunResult,
  endedBy?: string,
): Promise<TaskRow> {
  const outcome = result.status === 'error' ? result.error.code : 'success';
  const status = outcome === 'success' ? 'completed' : outcome === 'CANCELLED' ? 'cancelled' : 'failed';
  const summary = { text: result.text.slice(0, SUMMARY_LENGTH), artifacts: result.artifacts ?? [] };
  await tx.db.deleteFrom('attachments').where('taskId', '=', task.id).execute();
  await tx.db
    .updateTable('taskBodies')
    .set({ reply: stringifyJson(result), summary: JSON.stringify(summary) })
    .where('taskId', '=', task.id)
    .execute();
  const ended = await change(
    tx,
    task,
    {
      status,
      outcome,
      collected: 0,
      endedAt: tx.now,
      approver: task.approver ?? endedBy ?? null,
    },
    {
      event: endedBy && outcome === 'DENIED' ? 'deny' : 'end',
      ...(endedBy && { approver: endedBy }),
      outcome,
      durationMs: task.dispatchedAt === null ? null : tx.now - task.dispatchedAt,
    },
  );
  if (task.status === 'needs-approval' || !isQueueing(task)) return ended;
  if (outcome !== 'success') await sendBackLater(tx, task, 'earlier-failed');
  await passTurn(tx.db, tx.now, task);
  return ended;
}

/** Ends a task by the host's own word. If it was running, the provider's word may still come. */
export function abandon(
  tx: Transaction,
  task: TaskRow,
  error: AppContractError,
  endedBy?: string,
): Promise<TaskRow> {
  return end(tx, task, errorReply(task.appId, error), endedBy);
}

function isOrphaned({ tied, dispatchedAt, endedAt, leaseUntil }: TaskRow, now: number): boolean {
  return tied === 1 && dispatchedAt === null && endedAt === null && leaseUntil <= now;
}

export function isOverdue(task: TaskRow, now: number): boolean {
  if (isOrphaned(task, now)) return true;
  if (task.status === 'needs-approval') return task.expiresAt <= now;
  if (task.status === 'queued') return task.ticketExpiresAt !== null && task.ticketExpiresAt <= now;
  return task.status === 'running' && task.leaseUntil <= now;
}

/** Applies what the passing of time has done to a task. */
export async function settle(tx: Transaction, read: TaskRow): Promise<TaskRow> {
  if (!isOverdue(read, tx.now)) return read;
  // Settling one task can change the caller's others, which may have been read together with it.
  const task = await tx.db
    .selectFrom('tasks')
    .selectAll()
    .where('id', '=', read.id)
    .executeTakeFirstOrThrow();
  if (!isOverdue(task, tx.now)) return task;
  if (isOrphaned(task, tx.now)) return abandon(tx, task, cancelled({ dispatched: false, paid: false }));
  if (task.status === 'queued') return settle(tx, await voidTicket(tx, task, 'ticket-expired'));
  if (task.status === 'needs-approval') return abandon(tx, task, expired());
  return abandon(tx, task, outcomeUnknown('The process that ran this call stopped before it had a result.'));
}
