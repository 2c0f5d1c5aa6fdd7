import type { Store, TaskStatus } from '../../store/index.js';

export interface Backlog {
  status: TaskStatus;
  count: number;
  oldestMs: number;
}

/** The unfinished tasks of all accounts, by status. */
export async function backlogOf(store: Store): Promise<Backlog[]> {
  const rows = await store.read((db) =>
    db
      .selectFrom('tasks')
      .select(({ fn }) => ['status', fn.countAll<number>().as('count'), fn.min('createdAt').as('since')])
      .where('endedAt', 'is', null)
      // One that has run out is ended only when somebody reads it.
      .where((task) => task('status', '!=', 'needs-approval').or('expiresAt', '>', store.now()))
      .groupBy('status')
      .execute(),
  );
  return rows.map(({ status, count, since }) => ({ status, count, oldestMs: store.now() - since }));
}
