import { digestOf } from '../../platform/index.js';
import type { TaskRow } from '../../store/index.js';
import type { Prepared, Target } from '../apps/index.js';

/**
 * Names exactly one call: the account, the app as it is set up, the capability as it is defined, and the payload.
 * `subject` is set where the call acts on a plan that the app keeps, and names that plan's revision.
 */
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

/** What an approver names, and a ticket is good for: that call, in one task, at one revision. */
export function approvalDigestOf({
  callKey,
  id,
  revision,
}: Pick<TaskRow, 'callKey' | 'id' | 'revision'>): string {
  return digestOf({ callKey, taskId: id, revision });
}
