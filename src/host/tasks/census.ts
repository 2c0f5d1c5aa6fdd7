import { sql } from 'kysely';
import type { Database } from '../store/tables.js';

/** Counts of unfinished tasks, as one process sees them. */
export interface Census {
  owned: number;
  /** Owned, and with a ticket that the owner is to spend. */
  approved: number;
  /** Owned, and past the time for a decision or for spending a ticket. */
  overdue: number;
  lapsed: number;
}

/** A process asks this after every change to the store, so it is one query. Without a scope, it looks at all accounts. */
export async function takeCensus(db: Database, owner: string, now: number, scope?: string): Promise<Census> {
  return db
    .selectFrom('tasks')
    .select([
      sql<number>`count(*) filter (where owner = ${owner})`.as('owned'),
      sql<number>`count(*) filter (where owner = ${owner} and status = 'queued' and "ticketHash" is null)`.as(
        'approved',
      ),
      sql<number>`count(*) filter (where owner = ${owner} and case status when 'needs-approval' then "expiresAt" else "ticketExpiresAt" end <= ${now})`.as(
        'overdue',
      ),
      sql<number>`count(*) filter (where "leaseUntil" <= ${now})`.as('lapsed'),
    ])
    .where('endedAt', 'is', null)
    .where((task) => task.and({ scope }))
    .executeTakeFirstOrThrow();
}
