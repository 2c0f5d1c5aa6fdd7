import type { Updateable } from 'kysely';
import type { AppContractError } from '../../sdk/errors.js';
import { errorReply } from '../../sdk/reply.js';
import type { RunResult } from '../app.js';
import { type AuditEntry, writeAudit } from '../audit/writing.js';
import type { Database, Tables, TaskRow } from '../store/tables.js';
import { cancelled, expired, outcomeUnknown } from './endings.js';
import { approvalDigestOf } from './keys.js';

// Every change of a task's status is here. Each runs in a write transaction, on a row read in that transaction.

const TICKET_MS = 60_000;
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
  await db
    .updateTable('tasks')
    .set({ ...changes, updatedAt: now })
    .where('id', '=', task.id)
    .execute();
  const { scope, appId, capabilityId, client, requester, rule, approver, id: taskId } = changed;
  const digest = approvalDigestOf(task);
  await writeAudit(db, {
    at: now,
    scope,
    appId,
    capabilityId,
    client,
    requester,
    rule,
    approver,
    taskId,
    digest,
    ...audit,
  });
  return changed;
}

export function approve(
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
    ticketExpiresAt: tx.now + TICKET_MS,
  };
  return change(tx, task, { status: 'queued', ...ticket }, { event: 'approve' });
}

/** The new revision gives a new digest, so that the old approval can never fit again. */
export function voidTicket(tx: Transaction, task: TaskRow, outcome: 'expired' | 'revoked'): Promise<TaskRow> {
  const waiting = { status: 'needs-approval', revision: task.revision + 1, ...NO_TICKET } as const;
  return change(tx, task, waiting, { event: 'revoke', outcome });
}

export function adopt(tx: Transaction, task: TaskRow, lease: Lease): Promise<TaskRow> {
  return change(tx, task, { ...lease, epoch: task.epoch + 1 }, { event: 'adopt' });
}

export function dispatch(tx: Transaction, task: TaskRow, lease: Lease): Promise<TaskRow> {
  const running = {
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
    .set({ reply: JSON.stringify(result), summary: JSON.stringify(summary) })
    .where('taskId', '=', task.id)
    .execute();
  return change(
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
  if (task.status === 'queued') return (task.ticketExpiresAt ?? 0) <= now;
  return task.status === 'running' && task.leaseUntil <= now;
}

/** Applies what the passing of time has done to a task. */
export async function settle(tx: Transaction, task: TaskRow): Promise<TaskRow> {
  if (!isOverdue(task, tx.now)) return task;
  if (isOrphaned(task, tx.now)) return abandon(tx, task, cancelled({ dispatched: false, paid: false }));
  if (task.status === 'queued') return settle(tx, await voidTicket(tx, task, 'expired'));
  if (task.status === 'needs-approval') return abandon(tx, task, expired());
  return abandon(tx, task, outcomeUnknown('The process that ran this call stopped before it had a result.'));
}
