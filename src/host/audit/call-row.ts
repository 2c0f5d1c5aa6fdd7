import type { AppReply } from '../../sdk/reply.js';
import type { CallRequest } from '../call-request.js';
import { outcomeOf } from '../observer.js';
import type { Secrets } from '../secrets.js';
import type { Services } from '../services.js';
import type { Session } from '../session.js';

const LONGEST_NAME = 200;

/** A name that a caller chose, made fit to keep. */
export function asName(secrets: Secrets, text: string): string {
  return secrets.redact(text).slice(0, LONGEST_NAME).toWellFormed();
}

export function recordCall(
  { apps, audit, secrets, now }: Services,
  { scope, person }: Session,
  { appId, capabilityId, caller }: Pick<CallRequest, 'appId' | 'capabilityId' | 'caller'>,
  { reply, startedAt, rule }: { reply: AppReply; startedAt: number; rule?: string },
): void {
  audit.add({
    at: startedAt,
    scope,
    event: 'call',
    appId: apps.find(appId) ? appId : asName(secrets, appId),
    capabilityId: asName(secrets, capabilityId),
    outcome: outcomeOf(reply),
    callerKind: caller.kind,
    client: caller.name === undefined ? null : asName(secrets, caller.name),
    project: caller.project ?? null,
    requester: person ?? null,
    taskId: reply.runId ?? null,
    rule: rule ?? null,
    durationMs: Math.round(now() - startedAt),
  });
}
