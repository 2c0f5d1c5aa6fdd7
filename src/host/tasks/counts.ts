import type { Expression, SqlBool } from 'kysely';
import type { Database } from '../../store/index.js';

/** Counts of unfinished tasks, as one process sees them. */
interface TaskCounts {
  owned: number;
  /** Owned, and with a ticket that the owner is to spend now. */
  approved: number;
  /** Past the time for a decision, for spending a ticket, or for hearing from the process that runs it. */
  overdue: number;
  lapsed: number;
}

/** A process asks this after every change to the store, so it is one query. Without a scope, it looks at all accounts. */
export async function countTasks(
  db: Database,
  owner: string,
  now: number,
  scope?: string,
): Promise<TaskCounts> {
  return db
    .selectFrom('tasks')
    .select((task) => {
      const count = (...all: Expression<SqlBool>[]) => task.fn.countAll<number>().filterWhere(task.and(all));
      const isOwned = task('owner', '=', owner);
      const expired = task('status', '=', 'needs-approval').and('expiresAt', '<=', now);
      const abandoned = task('status', '=', 'running').and('leaseUntil', '<=', now);
      const hasTurn = task('status', '=', 'queued').and('ticketExpiresAt', 'is not', null);
      return [
        count(isOwned).as('owned'),
        count(isOwned, hasTurn, task('ticketHash', 'is', null)).as('approved'),
        count(task.or([expired, abandoned, task('ticketExpiresAt', '<=', now)])).as('overdue'),
        count(task('leaseUntil', '<=', now)).as('lapsed'),
      ];
    })
    .where('endedAt', 'is', null)
    .where((task) => task.and({ scope }))
    .executeTakeFirstOrThrow();
}
