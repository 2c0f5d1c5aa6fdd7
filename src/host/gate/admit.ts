import type { Insertable } from 'kysely';
import type { Allowed, Asks } from '../../rules/index.js';
import type { Tables, Transaction } from '../../store/index.js';
import type { Permit, Prepared } from '../apps/index.js';
import { auditTask, type Running, type Task, type Waiting } from './states.js';

/** A new task's columns, apart from its state. */
export type NewTask = Omit<
  Insertable<Tables['tasks']>,
  'status' | 'revision' | 'epoch' | 'collected' | 'createdAt' | 'updatedAt' | 'rule'
>;

async function insert<State extends Task>(
  { db, now }: Transaction,
  task: NewTask & Pick<State, 'status' | 'rule'>,
  body: { prepared?: string; masked?: string },
): Promise<State> {
  const stored = await db
    .insertInto('tasks')
    .values({ ...task, revision: 1, epoch: 1, collected: 0, createdAt: now, updatedAt: now })
    .returningAll()
    .executeTakeFirstOrThrow();
  await db
    .insertInto('taskBodies')
    .values({ taskId: task.id, ...body })
    .execute();
  return stored as State;
}

/** Stores a call that asks. `prepared` is what the approver is shown, and what runs; `masked` is what stays of it. */
export function admitWaiting(
  tx: Transaction,
  task: NewTask,
  { rule, reason }: Asks,
  prepared: string,
  masked?: string,
): Promise<Waiting> {
  const asked = { rule, askedBy: JSON.stringify(reason), needsSecond: Number(reason.by === 'second-person') };
  return insert<Waiting>(tx, { ...task, ...asked, status: 'needs-approval' }, { prepared, masked });
}

/** Stores a call that policy has allowed. Nobody reviews it, so its payload is not kept. */
export async function admitRunning(tx: Transaction, task: NewTask, { rule }: Allowed): Promise<Running> {
  const running = await insert<Running>(tx, { ...task, rule, status: 'running', dispatchedAt: tx.now }, {});
  await auditTask(tx, running, { event: 'dispatch' });
  return running;
}

/** One of the two ways to get a permit. The other is `spend`. */
export const permitAllowed = (_decision: Allowed, prepared: Prepared): Permit => prepared as Permit;
