import { AppContractError } from '../../sdk/errors.js';
import type { Prepared, Target } from '../app.js';
import type { Decision } from '../policy.js';
import { storeSnapshot } from '../rules/snapshots.js';
import type { TaskRow } from '../store/tables.js';
import { callKeyOf } from './keys.js';
import { type TaskQuery, tasksOf, unfinished } from './ledger.js';
import { dispatch, type Lease, settle, type Transaction } from './transitions.js';

const MAX_WAITING = 1000;
const COLLECT_MS = 10 * 60_000;

/** A prepared call that is to become a task. */
export interface Admission {
  id: string;
  scope: string;
  target: Target;
  prepared: Prepared;
  decision: Decision;
  requestKey: string;
  requestId?: string;
  client?: string;
}

export function withRequestId(query: TaskQuery, appId: string, requestId: string): TaskQuery {
  return query.where('appId', '=', appId).where('requestId', '=', requestId);
}

export function latestWith(query: TaskQuery, key: 'callKey' | 'requestKey', value: string): TaskQuery {
  return query.where(key, '=', value).orderBy('createdAt', 'desc').limit(1);
}

export function assertSameRequest(task: TaskRow, requestKey: string): void {
  if (task.requestKey === requestKey) return;
  const message =
    'This requestId was used for another call. Use a new one, or send the same capability and parameters.';
  throw new AppContractError('INVALID_PARAMETERS', message, {
    diagnostic: { issues: [{ path: '/requestId', constraint: 'unique' }] },
  });
}

/** Whether the same call again means this task, rather than a new one. */
export function isJoinable({ endedAt, collected }: TaskRow, now: number): boolean {
  return endedAt === null || (!collected && now - endedAt < COLLECT_MS);
}

async function assertRoomToWait({ db, now }: Transaction, scope: string): Promise<void> {
  const { waiting } = await unfinished(tasksOf(db, scope))
    .where('status', '=', 'needs-approval')
    .where('expiresAt', '>', now)
    .clearSelect()
    .select(({ fn }) => fn.countAll().as('waiting'))
    .executeTakeFirstOrThrow();
  if (Number(waiting) < MAX_WAITING) return;
  const message = `${MAX_WAITING} requests already wait for approval. A person must decide some, or you can cancel some.`;
  throw new AppContractError('LIMIT_EXCEEDED', message, { retryable: true });
}

/** Stores a new task: waiting if it asks, and otherwise running. */
export async function insertTask(
  tx: Transaction,
  { id, scope, target, prepared, decision, requestKey, requestId, client }: Admission,
  { lease, approvalMs, earlier }: { lease: Lease; approvalMs: number; earlier?: TaskRow },
): Promise<TaskRow> {
  const asks = decision.permission === 'ask';
  if (asks) await assertRoomToWait(tx, scope);
  const task = await tx.db
    .insertInto('tasks')
    .values({
      id,
      scope,
      appId: target.app.id,
      appVersion: target.app.version,
      fingerprint: target.fingerprint,
      capabilityId: target.capability.declaration.id,
      callKey: callKeyOf(scope, target, prepared),
      snapshot: asks ? await storeSnapshot(tx.db, scope, target.offered) : null,
      requestKey,
      requestId,
      client,
      rule: decision.rule,
      paid: Number(target.capability.risk === 'paid'),
      earlierId: earlier?.id,
      status: 'needs-approval',
      revision: 1,
      ...lease,
      epoch: 1,
      collected: 0,
      // Later than its forerunner even within one millisecond, so that "the latest" is never in doubt.
      createdAt: Math.max(tx.now, (earlier?.createdAt ?? 0) + 1),
      updatedAt: tx.now,
      expiresAt: tx.now + approvalMs,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  // The parameters of a call that nobody reviews are not kept.
  await tx.db
    .insertInto('taskBodies')
    .values({ taskId: id, prepared: asks ? JSON.stringify(prepared) : null })
    .execute();
  return asks ? task : dispatch(tx, task, lease);
}

/** Finds the task that a call means, or stores a new one. */
export async function admit(
  tx: Transaction,
  admission: Admission,
  terms: { lease: Lease; approvalMs: number },
): Promise<TaskRow> {
  const { scope, target, prepared, requestId, requestKey } = admission;
  const tasks = tasksOf(tx.db, scope);
  const named = requestId && (await withRequestId(tasks, target.app.id, requestId).executeTakeFirst());
  if (named) {
    assertSameRequest(named, requestKey);
    return settle(tx, named);
  }
  const latest = await latestWith(tasks, 'callKey', callKeyOf(scope, target, prepared)).executeTakeFirst();
  const earlier = latest && (await settle(tx, latest));
  if (earlier && !requestId && isJoinable(earlier, tx.now)) return earlier;
  return insertTask(tx, admission, { ...terms, earlier });
}
