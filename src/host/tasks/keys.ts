import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../sdk/json.js';
import type { Prepared, Target } from '../app.js';
import { digestOf } from '../digest.js';
import type { TaskRow } from '../store/tables.js';

export function newTaskId(): string {
  const uuid = randomUUID();
  return `task_${uuid.slice(0, 8)}${uuid.slice(-8)}`;
}

/** Two calls with one key would do the same thing. */
export function callKeyOf(scope: string, target: Target, { payload, subject }: Prepared): string {
  const { app, capability, fingerprint } = target;
  const { declaration, definition } = capability;
  return digestOf({
    scope,
    appId: app.id,
    fingerprint,
    capabilityId: declaration.id,
    definition,
    subject,
    payload,
  });
}

/** Two calls with one key were asked for in the same words. */
export function requestKeyOf(
  scope: string,
  appId: string,
  capabilityId: string,
  parameters: JsonObject,
): string {
  return digestOf({ scope, appId, capabilityId, parameters });
}

/** What an approver names, and a ticket binds. */
export function approvalDigestOf({
  callKey,
  id,
  revision,
}: Pick<TaskRow, 'callKey' | 'id' | 'revision'>): string {
  return digestOf({ callKey, taskId: id, revision });
}
