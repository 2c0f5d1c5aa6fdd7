import type { AppReply } from './reply.js';
import type { AppProgress } from './tasks.js';

export const MAX_WAIT_SECONDS = 45;

/** A call that the host has stored as a task, and that has no result yet. */
export interface PendingCall {
  appId: string;
  status: 'needs-approval' | 'processing';
  runId: string;
  revision: number;
  reviewUrl?: string;
  pending:
    | { on: 'approval'; failedEarlier?: string }
    | { on: 'earlier-calls' | 'start' }
    | { on: 'provider'; progress?: AppProgress };
}

/** The times of the caller's previous call, of which this one was a repeat. */
export interface Repeat {
  createdAt: number;
  dispatchedAt: number | null;
  endedAt: number | null;
}

/** What the host says of a call, as data. An edge turns it into a reply with `toReply`. */
export type CallOutcome = (AppReply | PendingCall) & { repeatOf?: Repeat };

export const isPending = (outcome: CallOutcome): outcome is PendingCall => 'pending' in outcome;

function describeProgress({ completed, total, message }: AppProgress): string {
  const count = total === undefined ? completed : `${completed} of ${total}`;
  return message === undefined ? ` (${count})` : ` (${count}, ${message})`;
}

function describePending({ pending, reviewUrl }: PendingCall): string {
  switch (pending.on) {
    case 'approval': {
      const failed = pending.failedEarlier
        ? ` Your earlier call ${pending.failedEarlier} did not succeed; cancel this one if it depends on that.`
        : '';
      const review = reviewUrl ? ` The user can review it at ${reviewUrl} .` : '';
      return `This call waits for a person's approval, and has not run.${failed} Tell the user; you cannot approve it yourself.${review}`;
    }
    case 'earlier-calls':
      return 'The call was approved, and starts once your earlier calls have ended. Do not repeat it.';
    case 'start':
      return 'The call was approved, and is about to start. Do not repeat it.';
    case 'provider':
      return `The call is still running${pending.progress ? describeProgress(pending.progress) : ''}. Do not repeat it.`;
  }
}

function pendingReply(call: PendingCall, onHub: boolean): AppReply {
  const { pending: _pending, ...fields } = call;
  const wait = {
    app: onHub ? call.appId : undefined,
    id: 'gatehouse.task',
    parameters: { task: call.runId, wait: MAX_WAIT_SECONDS },
  };
  const advice = `To wait for the result, call invoke_capability with ${JSON.stringify(wait)}.`;
  return { ...fields, text: `${describePending(call)} ${advice}` };
}

function describeRepeat({ createdAt, dispatchedAt, endedAt }: Repeat): string {
  const verb = dispatchedAt === null ? 'was asked' : endedAt === null ? 'started' : 'ran';
  const next = endedAt === null ? 'No second call was made.' : 'Sending it once more runs it anew.';
  return `This is the reply to your previous, identical call, which ${verb} at ${new Date(dispatchedAt ?? createdAt).toISOString()}. ${next}`;
}

/** Words an outcome for a model. On the hub, the call that waits for a task has to name its app. */
export function toReply(outcome: CallOutcome, { onHub = false } = {}): AppReply {
  if (!outcome.repeatOf) return isPending(outcome) ? pendingReply(outcome, onHub) : outcome;
  const { repeatOf, ...own } = outcome;
  const reply = toReply(own, { onHub });
  return {
    ...reply,
    repeated: true,
    text: [reply.text, describeRepeat(repeatOf)].filter(Boolean).join('\n'),
  };
}
