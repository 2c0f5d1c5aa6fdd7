import { AppContractError } from '../../sdk/errors.js';
import { stringifyJson } from '../../sdk/json.js';
import { isPaid, type Prepared, type Target } from '../app.js';
import type { Caller } from '../caller.js';
import { savedRevision } from '../configuration/saved.js';
import type { Decision } from '../policy.js';
import { storeSnapshot } from '../rules/snapshots.js';
import type { TaskRow } from '../store/tables.js';
import { paidCallAsks } from './budget.js';
import { unknownRequester } from './endings.js';
import { callKeyOf } from './keys.js';
import { type TaskQuery, tasksOf } from './ledger.js';
import { freePosition } from './order.js';
import { dispatch, type Lease, settle, type Transaction } from './transitions.js';
import { assertRoomToWait } from './waiting-room.js';

/** The terms of a call that belongs to its caller alone: it is never a repeat, and is withdrawn if its process goes. */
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
  caller: Caller;
  /** Its place in the order of arrival at this process. */
  position: number;
  requester?: string;
  traceparent?: string;
  tie?: Tie;
}

export function withRequestId(query: TaskQuery, appId: string, requestId: string): TaskQuery {
  return query.where('appId', '=', appId).where('requestId', '=', requestId);
}

/** `sameApp` is false if the task was made in another project, in which its app means other files. */
export function assertSameRequest(task: TaskRow, requestKey: string, sameApp: boolean): void {
  if (task.requestKey === requestKey && sameApp) return;
  const message =
    'This requestId was used for another call. Use a new one, or send the same capability and parameters from the same project.';
  throw new AppContractError('INVALID_PARAMETERS', message, {
    diagnostic: { issues: [{ path: '/requestId', constraint: 'unique' }] },
  });
}

/** The last run comes first, so that asking and cancelling cannot hide it from the approver. */
async function findEarlier(tx: Transaction, scope: string, callKey: string): Promise<TaskRow | undefined> {
  const latest = tasksOf(tx.db, scope)
    .where('callKey', '=', callKey)
    .orderBy('createdAt', 'desc')
    .orderBy('position', 'desc')
    .limit(1);
  const last = await latest.executeTakeFirst();
  const run =
    last?.dispatchedAt === null && (await latest.where('dispatchedAt', 'is not', null).executeTakeFirst());
  const earlier = run || last;
  return earlier && settle(tx, earlier);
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
    caller,
    position,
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
  const body = asks ? stringifyJson(shown) : null;
  const files = asks ? [...attachments].map(([sha256, content]) => ({ taskId: id, sha256, content })) : [];
  const bytes = files.reduce((sum, { content }) => sum + content.length, Buffer.byteLength(body ?? ''));
  if (asks) await assertRoomToWait(tx, { scope, caller, bytes });
  const callKey = callKeyOf(scope, target, prepared);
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
      callerId: caller.id,
      callerKind: caller.kind,
      client: caller.name,
      project: caller.project,
      roots: caller.roots && JSON.stringify(caller.roots),
      dedicated: Number(caller.processKey !== undefined && target.app.instances !== undefined),
      position: asks
        ? await freePosition(tx.db, { scope, callerId: caller.id }, position, lease.owner)
        : position,
      repeatable: tie ? null : 'held',
      askedBy: asks && decision.askedBy ? JSON.stringify(decision.askedBy) : null,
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
      createdAt: tx.now,
      updatedAt: tx.now,
      expiresAt: tx.now + (tie?.approvalMs ?? approvalMs),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await tx.db.insertInto('taskBodies').values({ taskId: id, prepared: body }).execute();
  for (const file of files) await tx.db.insertInto('attachments').values(file).execute();
  return asks ? task : dispatch(tx, task, lease);
}

/** Stores a new task, unless another process has just stored one under its `requestId`. */
export async function admit(
  tx: Transaction,
  admission: Admission,
  { dailyBudget, ...terms }: { lease: Lease; approvalMs: number; dailyBudget: number },
): Promise<TaskRow> {
  const { scope, target, prepared, requestId, requestKey } = admission;
  const tasks = tasksOf(tx.db, scope);
  const named = requestId && (await withRequestId(tasks, target.app.id, requestId).executeTakeFirst());
  if (named) {
    assertSameRequest(
      named,
      requestKey,
      named.project === (admission.caller.project ?? null) || named.fingerprint === target.fingerprint,
    );
    return settle(tx, named);
  }
  const earlier = await findEarlier(tx, scope, callKeyOf(scope, target, prepared));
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
