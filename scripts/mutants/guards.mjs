const MODEL = { file: 'test/model/model.test.ts', name: 'in any order of calls' };
const gateTest = (file, name) => ({ file: `test/unit/host/gate/${file}.test.ts`, name });
const ruleTest = (file, name) => ({ file: `test/unit/rules/${file}.test.ts`, name });

const APPROVE = 'src/host/gate/approve.ts';
const ORDER = 'src/host/gate/order.ts';
const SPEND = 'src/host/gate/spend.ts';
const STATES = 'src/host/gate/states.ts';

/** `move` stops a second dispatch too, so a mutant of `spend` shows only without that. */
const ANY_MOVE = { file: STATES, edits: { 'canOnlyEnd && !changes.endedAt': 'false' } };

/** Each mutant replaces the keys of `edits` in `file` by their values, as does its `also`. The test `killedBy` must then fail. */
export const MUTANTS = {
  'single-use': {
    also: ANY_MOVE,
    file: SPEND,
    edits: { "task.status !== 'queued'": 'false', 'task.ticketExpiresAt === null': 'false' },
    killedBy: MODEL,
  },
  // Only what stops a second spend, so that nothing but an effect that happens twice can kill it.
  'second-spend': {
    also: ANY_MOVE,
    file: SPEND,
    edits: {
      "task.status !== 'queued'": "task.status !== 'queued' && task.status !== 'running'",
      'task.ticketExpiresAt === null': "task.status === 'queued' && task.ticketExpiresAt === null",
    },
    killedBy: MODEL,
  },
  cancellation: {
    also: ANY_MOVE,
    file: SPEND,
    edits: {
      "task.status !== 'queued'":
        "task.status !== 'queued' && (task.status !== 'cancelled' || task.dispatchedAt !== null)",
    },
    killedBy: MODEL,
  },
  'no-way-back': { ...ANY_MOVE, killedBy: gateTest('states', 'a call that runs, or has ended') },
  'digest-at-spend': { file: SPEND, edits: { 'digest !== task.approvedDigest': 'false' }, killedBy: MODEL },
  'digest-at-decision': {
    file: APPROVE,
    edits: { 'digest !== approvalDigestOf(task)': 'false' },
    killedBy: MODEL,
  },
  'ticket-secret': {
    file: 'src/host/approvals/two-step.ts',
    edits: { 'sha256(ticket)': 'reviewed.taskId', 'sha256(String(ticket))': 'reviewed.taskId' },
    killedBy: MODEL,
  },
  'ticket-expiry': {
    file: 'src/host/gate/settle.ts',
    edits: { 'task.ticketExpiresAt <= now': 'false' },
    killedBy: MODEL,
  },
  epoch: {
    file: SPEND,
    edits: { 'task.epoch !== seen.epoch': 'false' },
    killedBy: gateTest('spend', 'once a task is adopted'),
  },
  'revision-at-spend': {
    file: SPEND,
    edits: { 'task.revision !== seen.revision': 'false' },
    killedBy: gateTest('spend', 'who read one approval'),
  },
  'deny-at-spend': {
    file: SPEND,
    edits: { "decision.permission === 'deny'": 'false' },
    killedBy: gateTest('spend', 'a deny rule that came after'),
  },
  'second-person-at-decision': {
    file: APPROVE,
    edits: { 'task.needsSecond && !isSecondPerson': 'false' },
    killedBy: gateTest('approve', 'a request that needs a second person'),
  },
  'second-person-at-spend': {
    file: SPEND,
    edits: { 'wantsSecond && !task.seconded': 'false' },
    killedBy: gateTest('spend', 'a rule for a second person'),
  },
  'order-turn': {
    file: SPEND,
    edits: { 'task.ticketExpiresAt === null': 'false' },
    killedBy: gateTest('order', 'approved calls run one at a time'),
  },
  'order-as-asked': {
    file: ORDER,
    edits: { "orderBy('position')": "orderBy('position', 'desc')" },
    killedBy: gateTest('order', 'approved calls run one at a time'),
  },
  'order-behind-a-run': {
    file: ORDER,
    edits: { 'await running.limit(1).executeTakeFirst()': 'false' },
    killedBy: gateTest('order', 'approved while an earlier one runs'),
  },
  'order-after-failure': {
    file: 'src/host/gate/end.ts',
    edits: { "outcome !== 'success'": 'false' },
    killedBy: gateTest('order', 'the calls behind a failed one'),
  },
  'every-argument-named': {
    file: 'src/rules/clause.ts',
    edits: { 'unnamed === undefined': 'true' },
    killedBy: ruleTest('conditions', 'only if every argument is named'),
  },
  'protected-paths': {
    file: 'src/rules/precedence.ts',
    edits: { 'protectedArgument !== undefined': 'false' },
    killedBy: ruleTest('decisions', 'a call that names the home asks'),
  },
  'old-status': {
    file: STATES,
    edits: { ".where('status', '=', task.status)": '' },
    killedBy: gateTest('states', 'a row that was read before'),
  },
  'old-revision': {
    file: STATES,
    edits: { ".where('revision', '=', task.revision)": '' },
    killedBy: gateTest('states', 'a row of an earlier revision'),
  },
};
