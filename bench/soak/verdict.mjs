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
    ends: await audited('end'),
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
      ...calls(({ taskIds, askedAnew, spareRequests }) => taskIds.size > (askedAnew ? 2 : 1) + spareRequests),
      ...[...stored].filter((id) => !told.has(id)),
    ],
    'Old result for a call that was no repeat': calls(({ gotOldResult }) => gotOldResult),
    'Success without its effect': calls(
      ({ n, reply }) => reply.status === 'success' && effectsOf(n).length === 0,
    ),
    'not_dispatched with an effect': calls(
      ({ n, reply }) => reply.error?.disposition === 'not_dispatched' && effectsOf(n).length > 0,
    ),
    'Ending that nobody chose': calls(({ plan, reply }) => !plan.endings.includes(endingOf(reply))),
  };
}

/** Each batch was approved from the top, so none of its calls may overtake another. */
export function orderViolationsOf(batches, notes, { approvals, dispatches, ends }) {
  const places = new Map(notes.map(({ event, n }, place) => [`${event} ${n}`, place]));
  const [approvalsOf, dispatchesOf, endsOf] = [approvals, dispatches, ends].map((rows) => {
    const rowsOf = lookUp(rows, 'taskId');
    return ({ taskId }) => rowsOf(taskId).toSorted((a, b) => a.id - b.id);
  });
  const pairs = (offends) =>
    batches.flatMap((batch) =>
      batch
        .filter((later, index) => batch.slice(0, index).some((earlier) => offends(earlier, later)))
        .map(({ n, taskId }) => `call ${n} (${taskId})`),
    );
  return {
    // A run that was cancelled has ended, though the app may still have its effect.
    'Started before an earlier effect': pairs(
      (earlier, later) =>
        !earlier.plan.acts.includes('cancel') &&
        places.get(`start ${later.n}`) < places.get(`effect ${earlier.n}`),
    ),
    'Ran behind a failure on an old approval': pairs((earlier, later) => {
      const [end] = endsOf(earlier);
      const failed = end && end.outcome !== 'success' && approvalsOf(earlier).length > 0;
      return failed && dispatchesOf(later).length > 0 && approvalsOf(later).at(-1).id < end.id;
    }),
  };
}
