// What the documentation promises of approvals and tasks, written without any of the host's code.

export const LEASE_MS = 10_000;
export const TICKET_MS = 60_000;
export const APPROVAL_MS = 5 * 60_000;
export const COLLECT_MS = 10 * 60_000;

export const emptyModel = () => ({ now: 0, step: 0, definition: 0, tasks: [] });

export const isOpen = ({ state }) => ['needs-approval', 'queued', 'running'].includes(state);

const taskOf = (model, id) => model.tasks.find((task) => task.id === id);

function end(model, task, state) {
  Object.assign(task, { state, endedAt: model.now, collected: task.presented ? 'maybe' : 'no' });
}

function askAgain(task) {
  Object.assign(task, { state: 'needs-approval', revision: task.revision + 1, spendable: false });
}

function expire(model) {
  for (const task of model.tasks) {
    if (task.state === 'queued' && model.now >= task.approvedAt + TICKET_MS) askAgain(task);
    if (task.state === 'needs-approval' && model.now >= task.askedAt + APPROVAL_MS)
      end(model, task, 'EXPIRED');
  }
}

/** The tasks that a call may be answered with, and whether it may make a new one instead. */
function meaningsOf(model, { n, requestId }) {
  if (requestId) {
    const named = model.tasks.filter((task) => task.requestId === requestId);
    return { known: named, mayBeNew: named.length === 0 };
  }
  const twins = model.tasks.filter((task) => task.n === n && task.definition === model.definition);
  if (twins.some(isOpen)) return { known: twins.filter(isOpen), mayBeNew: false };
  const latest = twins.filter(({ step }) => step === twins.at(-1).step);
  const known = latest.filter((task) => task.collected !== 'yes' && model.now < task.endedAt + COLLECT_MS);
  const isOwed = (task) => known.includes(task) && task.collected === 'no';
  return { known, mayBeNew: latest.length === 0 || !latest.every(isOwed) };
}

const awaits = (task, { revision }) => task.state === 'needs-approval' && task.revision === revision;

function grant(model, task, { result }, allowed, spendable) {
  if (allowed) Object.assign(task, { state: 'queued', approvedAt: model.now, spendable });
  return result === (allowed ? 'ok' : 'STALE_PLAN');
}

/** Each rule applies an event to the model, and says whether the event was allowed there, with that result. */
const RULES = {
  call(model, task, event) {
    const { id, n, requestId, result, final } = event;
    const { known, mayBeNew } = meaningsOf(model, event);
    if (known.some((named) => named.n !== n)) return result === 'INVALID_PARAMETERS';
    if (!id || (task ? !known.includes(task) : !mayBeNew)) return false;
    const { now: askedAt, step, definition } = model;
    if (!task)
      model.tasks.push({ id, n, requestId, askedAt, step, definition, state: 'needs-approval', revision: 1 });
    else if (final && task.collected === 'no') task.collected = 'maybe';
    return true;
  },
  approve: (model, task, event) => grant(model, task, event, awaits(task, event), true),
  ticket: (model, task, event) =>
    grant(model, task, event, awaits(task, event) && task.definition === model.definition, false),
  present(model, task, { revision }) {
    if (task.revision === revision && task.definition === model.definition)
      Object.assign(task, { spendable: task.state === 'queued', presented: true });
    return true;
  },
  deny(model, task, event) {
    const allowed = awaits(task, event);
    if (allowed) end(model, task, 'DENIED');
    return event.result === (allowed ? 'ok' : 'STALE_PLAN');
  },
  cancel(model, task, { result, final }) {
    if (isOpen(task)) end(model, task, 'CANCELLED');
    if (final && task.collected === 'no') task.collected = 'maybe';
    return result === 'ok';
  },
  revoke(model, _task, { result }) {
    for (const task of model.tasks) if (task.state === 'queued') askAgain(task);
    return result === 'ok';
  },
  /** The promise itself: an effect uses up an approval of exactly that call. */
  effect(model, task, { n, revision, host }) {
    if (task?.state !== 'queued' || !task.spendable) return false;
    Object.assign(task, { state: 'running', host });
    return task.n === n && task.revision === revision && task.definition === model.definition;
  },
  outdate(model, task) {
    const allowed = task?.state === 'queued' && task.spendable && task.definition !== model.definition;
    if (allowed) end(model, task, 'STALE_PLAN');
    return allowed;
  },
  /** The app's own word replaces the host's guess. */
  finish(model, task) {
    end(model, task, 'completed');
    return true;
  },
  redefine(model) {
    model.definition++;
    return true;
  },
  /** A host that is cut off loses what it ran. One that is not may renew its lease in time. */
  time(model, _task, { ms, cutOff, renewed }) {
    model.now += ms;
    for (const task of model.tasks.filter(({ state }) => state === 'running'))
      if (cutOff.includes(task.host) || !renewed.includes(task.id)) end(model, task, 'OUTCOME_UNKNOWN');
    return true;
  },
};

function* outcomesOf(model, events) {
  if (events.length === 0) yield model;
  for (const event of events) {
    const next = { ...model, tasks: model.tasks.map((task) => ({ ...task })) };
    if (!RULES[event.kind](next, taskOf(next, event.id), event)) continue;
    expire(next);
    yield* outcomesOf(
      next,
      events.filter((other) => other !== event),
    );
  }
}

const describe = (tasks) =>
  tasks
    .map(({ id, state, revision }) => `${id} ${state} r${revision}`)
    .sort()
    .join(', ');

/** Moves the model on by events that happened at once. Some order of them must give their results, and what is `seen`. */
export function advance(model, events, seen) {
  const allowed = new Set();
  for (const next of outcomesOf(model, events)) {
    allowed.add(describe(next.tasks));
    if (!allowed.has(describe(seen))) continue;
    for (const { id } of events.filter(({ final }) => final)) {
      const task = taskOf(next, id);
      task.collected = 'yes';
    }
    Object.assign(model, next, { step: model.step + 1 });
    return;
  }
  throw new Error(
    [
      'The model does not allow this step.',
      `Before:  ${describe(model.tasks)}`,
      ...events.map((event) => `Event:   ${JSON.stringify(event)}`),
      `After:   ${describe(seen)}`,
      `Allowed: ${[...allowed].join(' | ') || 'no order of these events'}`,
    ].join('\n'),
  );
}
