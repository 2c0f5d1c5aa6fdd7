import type { AppCommandReply, AppReply } from '../../sdk/reply.js';
import type { AppOutput, AppProgress, AppTask } from '../../sdk/tasks.js';
import type { Store } from '../store/store.js';
import type { TaskRow } from '../store/tables.js';
import type { WaitsAgain } from './transitions.js';

export const MAX_WAIT_SECONDS = 45;

interface Summary {
  text: string;
  artifacts: AppOutput[];
}

export function howToWait(taskId: string, app?: string): string {
  const call = { app, id: 'gatehouse.task', parameters: { task: taskId, wait: MAX_WAIT_SECONDS } };
  return `To wait for the result, call invoke_capability with ${JSON.stringify(call)}.`;
}

/** The id of the host's task that a reply says is waiting. An app may say `needs-approval` of a task of its own. */
export function waitingTaskOf({ status, runId, text }: AppReply): string | undefined {
  return status === 'needs-approval' && runId && text.includes(howToWait(runId)) ? runId : undefined;
}

function whyAgain({ waitsAgain }: TaskRow): string {
  const why: Partial<WaitsAgain> = JSON.parse(waitsAgain ?? '{}');
  return why.reason === 'earlier-failed'
    ? ` Your earlier call ${why.earlier?.taskId} did not succeed; cancel this one if it depends on that.`
    : '';
}

/** Says of a reply that it belongs to the caller's previous call, so that nobody takes it for a second run. */
export function asRepeat(reply: AppReply, { createdAt, dispatchedAt, endedAt }: TaskRow): AppReply {
  const at = new Date(dispatchedAt ?? createdAt).toISOString();
  const when =
    dispatchedAt === null ? `was asked at ${at}` : `${endedAt === null ? 'started' : 'ran'} at ${at}`;
  const next = endedAt === null ? 'No second call was made.' : 'Sending it once more runs it anew.';
  const note = `This is the reply to your previous, identical call, which ${when}. ${next}`;
  return { ...reply, repeated: true, text: [reply.text, note].filter(Boolean).join('\n') };
}

function describeProgress({ completed, total, message }: AppProgress): string {
  return ` (${[total === undefined ? completed : `${completed} of ${total}`, message].filter((part) => part !== undefined).join(', ')})`;
}

export function unfinishedReply(task: TaskRow): AppCommandReply {
  const { id, appId, status, revision, progress, ticketExpiresAt } = task;
  if (status === 'needs-approval') {
    const text = `This call waits for a person's approval, and has not run.${whyAgain(task)} Tell the user; you cannot approve it yourself. ${howToWait(id)}`;
    return { appId, status, text, runId: id, revision };
  }
  const state =
    status === 'queued'
      ? `was approved, and ${ticketExpiresAt === null ? 'starts once your earlier calls have ended' : 'is about to start'}`
      : `is still running${progress ? describeProgress(JSON.parse(progress)) : ''}`;
  return {
    appId,
    status: 'processing',
    text: `The call ${state}. Do not repeat it. ${howToWait(id)}`,
    runId: id,
    revision,
  };
}

function appTaskOf(task: TaskRow, summary: Summary | undefined): AppTask {
  const failed = task.outcome !== null && task.outcome !== 'success';
  return {
    id: task.id,
    appId: task.appId,
    appVersion: task.appVersion,
    contractVersion: 1,
    title: task.capabilityId,
    revision: task.revision,
    status: task.status,
    updatedAt: new Date(task.updatedAt).toISOString(),
    artifacts: summary?.artifacts ?? [],
    ...(task.resourceSnapshots !== null && { resourceSnapshots: JSON.parse(task.resourceSnapshots) }),
    ...(task.progress !== null && task.endedAt === null && { progress: JSON.parse(task.progress) }),
    ...(failed && { error: { code: String(task.outcome), message: summary?.text ?? '' } }),
  };
}

export async function appTasksOf(store: Store, tasks: TaskRow[]): Promise<AppTask[]> {
  const ended = tasks.filter(({ endedAt }) => endedAt !== null).map(({ id }) => id);
  const bodies =
    ended.length === 0
      ? []
      : await store.read((db) =>
          db.selectFrom('taskBodies').select(['taskId', 'summary']).where('taskId', 'in', ended).execute(),
        );
  const summaries = new Map(bodies.map(({ taskId, summary }) => [taskId, JSON.parse(summary ?? 'null')]));
  return tasks.map((task) => appTaskOf(task, summaries.get(task.id)));
}
