import type { Database } from '../store/tables.js';
import { outcomeUnknown } from './endings.js';
import { abandon } from './transitions.js';

/** What was unfinished in a backup may have run since, and who was signed in may have been signed out. */
export async function distrustRestored(db: Database, now: number): Promise<void> {
  const error = outcomeUnknown(
    'The store was restored from a backup, and this call may have run after that was taken.',
  );
  const open = db.selectFrom('tasks').selectAll().where('endedAt', 'is', null);
  // The last first, since ending a task changes those that were asked after it.
  for (const task of await open.orderBy('position', 'desc').execute())
    await abandon({ db, now }, task, error);
  await db.deleteFrom('signIns').execute();
}
