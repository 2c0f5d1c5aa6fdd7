import { AppContractError } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { Target } from '../app.js';
import type { CallRequest } from '../call-request.js';
import type { Session } from '../session.js';
import type { TaskRow } from '../store/tables.js';
import { assertSameRequest, isJoinable, latestWith, withRequestId } from './admission.js';
import { requestKeyOf } from './keys.js';
import type { Ledger } from './ledger.js';

/** The task that an earlier call with this `requestId` made. */
export async function findNamed(
  ledger: Ledger,
  { scope }: Session,
  { appId, capabilityId }: CallRequest,
  parameters: JsonObject,
  requestId: string,
): Promise<TaskRow | undefined> {
  if (!/^[^\p{C}]{1,200}$/u.test(requestId)) {
    throw new AppContractError('INVALID_PARAMETERS', 'A requestId is 1 to 200 printable characters.');
  }
  const [task] = await ledger.select(scope, (tasks) => withRequestId(tasks, appId, requestId));
  if (task) assertSameRequest(task, requestKeyOf(scope, appId, capabilityId, parameters));
  return task;
}

/** A run of this very call that the caller may still join. */
export async function findRun(
  ledger: Ledger,
  { scope }: Session,
  { app, capability, fingerprint }: Target,
  parameters: JsonObject,
  now: () => number,
): Promise<TaskRow | undefined> {
  const key = requestKeyOf(scope, app.id, capability.declaration.id, parameters);
  const [task] = await ledger.select(scope, (tasks) => latestWith(tasks, 'requestKey', key));
  const ran = task?.dispatchedAt != null && task.fingerprint === fingerprint;
  return ran && isJoinable(task, now()) ? task : undefined;
}
