import { api, isOpen } from './journey.mjs';

export const endingOf = (reply) => reply.error?.code ?? reply.status;

async function allPages(fleet, path, member) {
  const all = [];
  for (let cursor = ''; cursor !== undefined; ) {
    const { body } = await api(fleet, `${path}${cursor && `cursor=${cursor}`}`);
    all.push(...body[member]);
    cursor = body.nextCursor;
  }
  return all;
}

/** What the gateways have on record, read through the approver's API. */
export async function readRecords(fleet) {
  const audited = (event) => allPages(fleet, `/audit?event=${event}&limit=1000&`, 'rows');
  return {
    tasks: await allPages(fleet, '/tasks?', 'tasks'),
    approvals: await audited('approve'),
    denials: await audited('deny'),
    dispatches: await audited('dispatch'),
    adoptions: await audited('adopt'),
  };
}

function lookUp(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(item[key], [...(groups.get(item[key]) ?? []), item]);
  return (value) => groups.get(value) ?? [];
}

/** Holds the effects, the records and what clients were told against each other. Gives the offenders of each promise. */
export function violationsOf(journeys, effects, { tasks, approvals, denials, dispatches }) {
  const effectsOf = lookUp(effects, 'n');
  const approvalsOf = lookUp(approvals, 'digest');
  const denialsOf = lookUp(denials, 'digest');
  const dispatchesOf = lookUp(dispatches, 'taskId');
  const stored = new Set(tasks.map(({ id }) => id));
  const told = new Set(journeys.flatMap(({ taskIds }) => [...taskIds]));
  const calls = (offends) => journeys.filter(offends).map(({ n, taskId }) => `call ${n} (${taskId})`);
  const wasApproved = ({ n, taskId }) =>
    dispatchesOf(taskId).some(
      ({ id, digest }) =>
        journeys[n]?.approvedDigests.has(digest) &&
        approvalsOf(digest).some((approval) => approval.taskId === taskId && approval.id < id),
    );
  const isOnRecord = ({ decision, digest }) =>
    (decision === 'approve' ? approvalsOf : denialsOf)(digest).length > 0;
  return {
    'Run twice': calls(({ n, taskId }) => effectsOf(n).length > 1 || dispatchesOf(taskId).length > 1),
    'Effect without an approval of its digest': effects
      .filter((effect) => !wasApproved(effect))
      .map(({ taskId }) => taskId),
    'Digest decided twice': calls(({ approvedDigests }) =>
      [...approvedDigests].some((digest) => approvalsOf(digest).length + denialsOf(digest).length > 1),
    ),
    'Accepted request lost': [...told].filter((id) => !stored.has(id)),
    'Acknowledged decision lost': calls(
      ({ acknowledgedDecisions }) => !acknowledgedDecisions.every(isOnRecord),
    ),
    'Request left hanging': tasks.filter(isOpen).map(({ id }) => id),
    'Retry that made a second task': [
      ...calls(({ taskIds, askedAnew }) => taskIds.size > (askedAnew ? 2 : 1)),
      ...[...stored].filter((id) => !told.has(id)),
    ],
    'Success without its effect': calls(
      ({ n, reply }) => reply.status === 'success' && effectsOf(n).length === 0,
    ),
    'not_dispatched with an effect': calls(
      ({ n, reply }) => reply.error?.disposition === 'not_dispatched' && effectsOf(n).length > 0,
    ),
    'Ending that nobody chose': calls(({ plan, reply }) => !plan.endings.includes(endingOf(reply))),
  };
}
