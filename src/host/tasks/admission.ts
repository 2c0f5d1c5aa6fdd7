import { AppContractError } from '../../sdk/errors.js';
import { isPaid, type Prepared, type Target } from '../app.js';
import { savedRevision } from '../configuration/saved.js';
import type { Decision } from '../policy.js';
import { storeSnapshot } from '../rules/snapshots.js';
import type { TaskRow } from '../store/tables.js';
import { paidCallAsks } from './budget.js';
import { COLLECT_MS, type Collection } from './collection.js';
import { unknownRequester } from './endings.js';
import { callKeyOf } from './keys.js';
import { type TaskQuery, tasksOf, unfinished } from './ledger.js';
import { dispatch, type Lease, settle, type Transaction } from './transitions.js';
import { assertRoomToWait } from './waiting-room.js';

type Select = (narrow: (tasks: TaskQuery) => TaskQuery) => Promise<TaskRow[]>;

/** The terms of a call that belongs to its caller alone: it joins no other, and is withdrawn if its process goes. */
export interface Tie {
  approvalMs: number;
  /** If not, a call that would ask is refused. */
  mayAsk: boolean;
}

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
  requester?: string;
  traceparent?: string;
  tie?: Tie;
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

/** The task that this same call again would mean: an unfinished one, or else the latest. */
export async function findJoinable(
  select: Select,
  callKey: string,
  now: number,
): Promise<TaskRow | undefined> {
  const latest = (tasks: TaskQuery): TaskQuery => latestWith(tasks.where('tied', '=', 0), 'callKey', callKey);
  const open = await select((tasks) => latest(unfinished(tasks)));
  const [task] = open.length > 0 ? open : await select(latest);
  return task && isJoinable(task, now) ? task : undefined;
}

/** The last run comes first, so that asking and cancelling cannot hide it from the approver. */
async function findEarlier(select: Select, callKey: string): Promise<TaskRow | undefined> {
  const [run] = await select((tasks) =>
    latestWith(tasks.where('dispatchedAt', 'is not', null), 'callKey', callKey),
  );
  return run ?? (await select((tasks) => latestWith(tasks, 'callKey', callKey)))[0];
}

/** Stores a new task: waiting if it asks, and otherwise running. */
export async function insertTask(
  tx: Transaction,
  {
    id,
    scope,
    target,
    prepared,
    decision,
    requestKey,
    requestId,
    client,
    requester,
    traceparent,
    tie,
  }: Admission,
  { lease, approvalMs, earlier }: { lease: Lease; approvalMs: number; earlier?: TaskRow },
): Promise<TaskRow> {
  const asks = decision.permission === 'ask';
  if (decision.needsSecond && requester === undefined) throw unknownRequester(decision.rule);
  if (asks && tie?.mayAsk === false) {
    throw new AppContractError(
      'APPROVAL_REQUIRED',
      'This call needs approval, and there is nobody to ask. Open the console with "gatehouse console".',
    );
  }
  // The parameters of a call that nobody reviews are not kept.
  const { attachments = new Map<string, Buffer>(), resourceSnapshots, ...shown } = prepared;
  const body = asks ? JSON.stringify(shown) : null;
  const files = asks ? [...attachments].map(([sha256, content]) => ({ taskId: id, sha256, content })) : [];
  const bytes = files.reduce((sum, { content }) => sum + content.length, Buffer.byteLength(body ?? ''));
  if (asks) await assertRoomToWait(tx, { scope, appId: target.app.id, client, bytes });
  const callKey = callKeyOf(scope, target, prepared);
  const latest = await latestWith(tasksOf(tx.db, scope), 'callKey', callKey).executeTakeFirst();
  const task = await tx.db
    .insertInto('tasks')
    .values({
      id,
      scope,
      appId: target.app.id,
      appVersion: target.app.version,
      fingerprint: target.fingerprint,
      capabilityId: target.capability.declaration.id,
      callKey,
      bytes,
      snapshot: asks ? await storeSnapshot(tx.db, scope, target.offered) : null,
      requestKey,
      requestId,
      client,
      requester,
      traceparent,
      needsSecond: Number(decision.needsSecond === true),
      configured:
        asks && target.app.configuration ? await savedRevision(tx.db, { scope, appId: target.app.id }) : 0,
      rule: decision.rule,
      paid: Number(isPaid(target.capability.risk)),
      earlierId: earlier?.id,
      resourceSnapshots: resourceSnapshots && JSON.stringify(resourceSnapshots),
      tied: Number(tie !== undefined),
      status: 'needs-approval',
      revision: 1,
      ...lease,
      epoch: 1,
      collected: 0,
      // Later than its forerunner even within one millisecond, so that "the latest" is never in doubt.
      createdAt: Math.max(tx.now, (latest?.createdAt ?? 0) + 1),
      updatedAt: tx.now,
      expiresAt: tx.now + (tie?.approvalMs ?? approvalMs),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await tx.db.insertInto('taskBodies').values({ taskId: id, prepared: body }).execute();
  for (const file of files) await tx.db.insertInto('attachments').values(file).execute();
  return asks ? task : dispatch(tx, task, lease);
}

/** Finds the task that a call means, or stores a new one. */
export async function admit(
  tx: Transaction,
  admission: Admission,
  {
    dailyBudget,
    collection,
    ...terms
  }: { lease: Lease; approvalMs: number; dailyBudget: number; collection: Collection },
): Promise<TaskRow> {
  const { scope, target, prepared, requestId, requestKey } = admission;
  const tasks = tasksOf(tx.db, scope);
  const named = requestId && (await withRequestId(tasks, target.app.id, requestId).executeTakeFirst());
  if (named) {
    assertSameRequest(named, requestKey);
    return settle(tx, named);
  }
  const select: Select = async (narrow) =>
    Promise.all((await narrow(tasks).execute()).map((task) => settle(tx, collection.correct(task))));
  const callKey = callKeyOf(scope, target, prepared);
  const joined = requestId || admission.tie ? undefined : await findJoinable(select, callKey, tx.now);
  if (joined) return joined;
  const earlier = await findEarlier(select, callKey);
  const spends = admission.decision.permission === 'allow' && isPaid(target.capability.risk);
  const decision =
    (spends &&
      (await paidCallAsks(tx, {
        scope,
        appId: target.app.id,
        dailyBudget,
        earlier,
        owner: terms.lease.owner,
      }))) ||
    admission.decision;
  return insertTask(tx, { ...admission, decision }, { ...terms, earlier });
}
