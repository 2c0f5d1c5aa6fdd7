import type { Database, TaskRow, Transaction } from '../../store/index.js';
import { type TaskQuery, tasksOf } from './states.js';

// A caller's calls that wait at the same time run one after another, in the order asked. An approved task gets its
// ticket's time only when its turn has come, and `spend` takes no ticket without that.

export const TICKET_MS = 60_000;

type CallerKey = Pick<TaskRow, 'scope' | 'callerId'>;

/** Image generation takes no turns, and neither does a task that was allowed, or whose approver holds the ticket. */
export function takesTurns({ callerId, paid, ticketHash, status, blocksUpTo }: TaskRow): boolean {
  if (callerId === null || paid === 1 || ticketHash !== null) return false;
  return status === 'running' ? blocksUpTo !== null : status === 'queued' || status === 'needs-approval';
}

export const unfinishedOf = (db: Database, { scope, callerId }: CallerKey): TaskQuery =>
  tasksOf(db, scope).where('callerId', '=', callerId).where('endedAt', 'is', null);

/** The caller's unfinished tasks that take turns. */
export const queueOf = (db: Database, caller: CallerKey): TaskQuery =>
  unfinishedOf(db, caller).where('paid', '=', 0).where('ticketHash', 'is', null);

/** The last position that the caller's unfinished tasks have, or block while they run. */
export async function lastPosition(db: Database, caller: CallerKey): Promise<number> {
  const { last } = await unfinishedOf(db, caller)
    .clearSelect()
    .select(({ fn }) => fn.max<number | null>(fn.coalesce('blocksUpTo', 'position')).as('last'))
    .executeTakeFirstOrThrow();
  return last ?? 0;
}

/** Gives the turn to the caller's first approved task, unless a task that waited together with it still runs. */
export async function passTurn({ db, now }: Transaction, caller: CallerKey): Promise<void> {
  const approved = queueOf(db, caller).where('status', '=', 'queued');
  const first = await approved.orderBy('position').orderBy('id').limit(1).executeTakeFirst();
  if (!first || first.ticketExpiresAt !== null) return;
  const hadTurn = approved.clearSelect().select('id').where('ticketExpiresAt', 'is not', null);
  await db.updateTable('tasks').set({ ticketExpiresAt: null }).where('id', 'in', hadTurn).execute();
  const running = queueOf(db, caller)
    .where('status', '=', 'running')
    .where('blocksUpTo', '>=', first.position);
  if (await running.limit(1).executeTakeFirst()) return;
  await db
    .updateTable('tasks')
    .set({ ticketExpiresAt: now + TICKET_MS })
    .where('id', '=', first.id)
    .execute();
}
