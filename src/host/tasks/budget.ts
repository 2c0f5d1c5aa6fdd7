import { DAY_MS } from '../../sdk/time.js';
import type { Decision } from '../policy.js';
import type { TaskRow } from '../store/tables.js';
import { tasksOf } from './ledger.js';
import type { Transaction } from './transitions.js';

interface PaidCall {
  scope: string;
  appId: string;
  dailyBudget: number;
  /** This process. */
  owner: string;
  /** The last run of this same call. */
  earlier?: TaskRow;
}

/**
 * Why an allowed paid call must ask after all, if it must. It is counted in the transaction that stores the call,
 * so no two processes can take the last place.
 */
export async function paidCallAsks(
  { db, now }: Transaction,
  { scope, appId, dailyBudget, owner, earlier }: PaidCall,
): Promise<Decision | undefined> {
  // One that still runs elsewhere may belong to a process that has died, before its lease shows it.
  const inDoubt =
    earlier?.status === 'running'
      ? earlier.owner !== owner
      : ['OUTCOME_UNKNOWN', 'CANCELLED'].includes(String(earlier?.outcome));
  const mayBePaidFor = inDoubt && earlier?.dispatchedAt !== null;
  if (mayBePaidFor) return { permission: 'ask', rule: 'repeats an unknown outcome' };
  const unasked = await tasksOf(db, scope)
    .clearSelect()
    .select('id')
    .where('appId', '=', appId)
    .where('createdAt', '>', now - DAY_MS)
    .where('paid', '=', 1)
    .where('snapshot', 'is', null)
    .limit(dailyBudget)
    .execute();
  return unasked.length < dailyBudget ? undefined : { permission: 'ask', rule: 'daily budget spent' };
}
