import type { Database, TaskRow } from '../store/tables.js';
import type { TaskQuery } from './ledger.js';

// A caller's calls that wait at the same time run one after another, in the order asked.

export const TICKET_MS = 60_000;
const NAMED_AHEAD = 20;

export type TaskName = { taskId: string; appId: string; capabilityId: string };

export const nameOf = ({ id: taskId, appId, capabilityId }: TaskRow): TaskName => ({
  taskId,
  appId,
  capabilityId,
});

/** Image generation does not queue, and neither does a task whose approver holds the ticket. */
export function isQueueing({ callerId, paid, ticketHash, status, blocksUpTo }: TaskRow): boolean {
  if (callerId === null || paid === 1 || ticketHash !== null) return false;
  return status === 'running' ? blocksUpTo !== null : status === 'queued' || status === 'needs-approval';
}

/** The caller's unfinished tasks that take part in the order. */
export function queueOf(db: Database, task: TaskRow): TaskQuery {
  return unfinishedOf(db, task).selectAll().where('paid', '=', 0).where('ticketHash', 'is', null);
}

type CallerKey = Pick<TaskRow, 'scope' | 'callerId'>;

const unfinishedOf = (db: Database, { scope, callerId }: CallerKey) =>
  db
    .selectFrom('tasks')
    .where('scope', '=', scope)
    .where('callerId', '=', callerId)
    .where('endedAt', 'is', null);

/** The last position that the caller's unfinished tasks have, or block while they run. */
export async function lastPosition(db: Database, caller: CallerKey): Promise<number> {
  const { last } = await unfinishedOf(db, caller)
    .select(({ fn }) => fn.max<number | null>(fn.coalesce('blocksUpTo', 'position')).as('last'))
    .executeTakeFirstOrThrow();
  return last ?? 0;
}

/**
 * The position for a new request, which no other unfinished task of its caller has. It goes ahead only of calls that
 * reached this process later and were stored sooner: another process's clock may be ahead of ours.
 */
export async function freePosition(
  db: Database,
  caller: CallerKey,
  arrival: number,
  owner: string,
): Promise<number> {
  const inTheWay = await unfinishedOf(db, caller)
    .select('id')
    .where(({ eb, fn }) => eb(fn.coalesce('blocksUpTo', 'position'), '>=', arrival))
    .where((task) =>
      task.or([
        task('position', '=', arrival),
        task('owner', '!=', owner),
        task('epoch', '>', 1),
        task('status', '=', 'running'),
      ]),
    )
    .limit(1)
    .executeTakeFirst();
  return inTheWay ? (await lastPosition(db, caller)) + 1 : arrival;
}

/** Starts the ticket's time for the caller's task whose turn it is, and stops it for any other. Only such a ticket can be spent. */
export async function passTurn(db: Database, now: number, changed: TaskRow): Promise<void> {
  const approved = queueOf(db, changed).where('status', '=', 'queued');
  const first = await approved.orderBy('position').orderBy('id').limit(1).executeTakeFirst();
  if (!first || first.ticketExpiresAt !== null) return;
  const hadTurn = approved.clearSelect().select('id').where('ticketExpiresAt', 'is not', null);
  await db.updateTable('tasks').set({ ticketExpiresAt: null }).where('id', 'in', hadTurn).execute();
  const blocker = await queueOf(db, changed)
    .where('status', '=', 'running')
    .where('blocksUpTo', '>=', first.position)
    .limit(1)
    .executeTakeFirst();
  if (blocker) return;
  await db
    .updateTable('tasks')
    .set({ ticketExpiresAt: now + TICKET_MS })
    .where('id', '=', first.id)
    .execute();
}

/** The caller's undecided requests, just before this one, that it would run ahead of. */
export async function undecidedBefore(db: Database, task: TaskRow): Promise<TaskName[]> {
  if (!isQueueing(task)) return [];
  const earlier = await queueOf(db, task)
    .where('status', '=', 'needs-approval')
    .where('position', '<', task.position)
    .orderBy('position', 'desc')
    .limit(NAMED_AHEAD)
    .execute();
  return earlier.reverse().map(nameOf);
}
