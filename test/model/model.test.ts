import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ModelRun, pick } from '../support/model-run.js';
import { scratchFolder } from '../support/sandbox.js';
import { APPROVAL_MS, COLLECT_MS, isOpen, LEASE_MS, TICKET_MS } from '../support/task-model.js';

const DEFAULT_RUNS = 24;
const SEED = Number(process.env.MODEL_SEED ?? 1);
const RUNS = Number(process.env.MODEL_RUNS ?? DEFAULT_RUNS);
const STEPS = 56;
const CALLERS = 3;

const MUST_REACH = [
  'needs-approval → DENIED',
  'needs-approval → CANCELLED',
  'needs-approval → EXPIRED',
  'queued → CANCELLED',
  'queued → STALE_PLAN',
  'running → completed',
  'running → PROVIDER_ERROR',
  'running → CANCELLED',
  'running → OUTCOME_UNKNOWN',
  'OUTCOME_UNKNOWN → completed',
  'ticket expired',
  'ticket revoked',
  'run by decision',
  'run by ticket',
  'stale digest',
  'repeat with requestId, open',
  'repeat with requestId, ended',
  'repeat without requestId, open',
  'repeat without requestId, ended',
  'requestId of another call',
  'same call anew, one caller',
  'same call anew, two callers',
  'turn came',
  'overtook an undecided call',
  'queued behind PROVIDER_ERROR',
  'queued behind OUTCOME_UNKNOWN',
  'queued behind CANCELLED',
  'queued behind needs-approval',
  'needs-approval behind PROVIDER_ERROR',
  'approvals raced',
  'spends raced',
  'cancel raced a spend',
  'killed before dispatch',
  'killed after dispatch',
  'frozen before dispatch',
  'frozen after dispatch',
  'woke with an approval in hand',
];

const index = fc.nat(5);
const oneIn = (count) => fc.nat(count - 1).map((value) => value === count - 1);
const action = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), host: fc.nat(2), ...fields });
const some = (...actions) => fc.array(fc.oneof(...actions), { minLength: 1, maxLength: 3 });

const caller = fc.nat(CALLERS - 1);
const call = action('call', {
  caller,
  n: fc.nat(3),
  requestId: fc.constantFrom(undefined, undefined, undefined, 'a', 'b', 'c'),
});
const [approve, deny, ticket, present] = ['approve', 'deny', 'ticket', 'present'].map((kind) =>
  action(kind, { stale: oneIn(5) }),
);
const cancel = action('cancel', { byAgent: fc.boolean() });
const revoke = action('revoke');

/** A step that is done to one of some candidates. If there is none, it has one made first, or else is skipped. */
const command = (name, { among, make }, fields, run) =>
  fc.record({ which: index, ...fields }).map((drawn) => ({
    check: (real) => make !== undefined || among(real).length > 0,
    async run(real) {
      if (among(real).length === 0) await make(real, drawn.which);
      if (among(real).length > 0) await run(real, pick(among(real), drawn.which), drawn);
    },
    toString: () => `\n  ${name} ${JSON.stringify(drawn)}`,
  }));

const tasks = (isWanted, make) => ({ among: (real) => real.model.tasks.filter(isWanted), make });
const granted = (kind, spend) => async (real, host) => {
  if (waiting.among(real).length === 0) await waiting.make(real, host);
  await real.atOnce([{ kind, host, stale: false }], waiting.among(real)[0], spend);
};

const newCall = (real, caller, host) => ({ kind: 'call', caller, host, n: -1 - real.model.step });

const anyTime = { among: () => [undefined] };
const waiting = tasks(
  ({ state }) => state === 'needs-approval',
  (real, host) => real.atOnce([newCall(real, host % CALLERS, host)]),
);
const approved = tasks(({ state, spendable }) => state === 'queued' && spendable, granted('approve', false));
const ticketed = tasks(({ state, spendable }) => state === 'queued' && !spendable, granted('ticket', false));
const queued = tasks(({ state }) => state === 'queued', ticketed.make);
const running = tasks(({ state }) => state === 'running', granted('approve', true));
const followed = {
  among: (real) =>
    real.unfinishedEffects.filter(({ id }) => {
      const { caller, state } = real.model.tasks.find((task) => task.id === id);
      return state === 'running' && approved.among(real).some((task) => task.caller === caller);
    }),
  make: (real, host) =>
    askBatch(real, undefined, { caller: host % CALLERS, host, approvals: [0, 1], spend: true }),
};
const runs = { among: (real) => real.unfinishedEffects };
const frozen = { among: (real) => real.cluster.where('frozen') };

const atOnce = (name, candidates, actions, spend = oneIn(3)) =>
  command(name, candidates, { actions, spend }, (real, task, drawn) =>
    real.atOnce(drawn.actions, task, drawn.spend),
  );
const passTime = (name, candidates, spans) =>
  command(name, candidates, { ms: fc.constantFrom(...spans) }, (real, _task, { ms }) => real.passTime(ms));

/** The last host stays up. */
function crash(name, { make }, isRipe) {
  const among = (real) => {
    const up = real.cluster.where('up');
    return up.length > 1 ? up.filter((member) => isRipe(member, real)) : [];
  };
  const state = fc.constantFrom('killed', 'frozen');
  return command(name, { among, make }, { state }, (real, member, drawn) => real.crash(member, drawn.state));
}

async function redefine(real, _task, { spend }) {
  await real.redefine();
  if (spend) await real.atOnce([], undefined, true);
}

/** One caller asks three times, at one host after another, and some of that is approved in some order. */
async function askBatch(real, _task, { caller, host, approvals, spend }) {
  for (const turn of [0, 1, 2]) await real.atOnce([newCall(real, caller, host + turn)]);
  const asked = real.model.tasks.slice(-3);
  for (const place of approvals) await real.atOnce([{ kind: 'approve', host, stale: false }], asked[place]);
  if (spend) await real.atOnce([], undefined, true);
}

/** A caller sends a call again as it was: its latest, or one with a requestId. */
const repeat = (name, isWanted) =>
  command(
    name,
    {
      among: ({ model }) =>
        model.tasks.filter(
          (task) => isWanted(task) && (task.requestId || model.latest[task.caller].ids.includes(task.id)),
        ),
    },
    { hosts: fc.array(index, { minLength: 1, maxLength: 2 }) },
    (real, { caller, n, requestId }, { hosts }) =>
      real.atOnce(hosts.map((host) => ({ kind: 'call', caller, host, n, requestId }))),
  );

const finish = (real, effect, { fails }) => real.finish(effect, fails);
const batch = {
  caller,
  host: index,
  approvals: fc.shuffledSubarray([0, 1, 2], { minLength: 1 }),
  spend: fc.boolean(),
};

const WEIGHTED_STEPS = [
  [2, command('ask for a batch', anyTime, batch, askBatch)],
  [1, repeat('repeat an open call', isOpen)],
  [2, repeat('repeat an ended call', (task) => !isOpen(task))],
  [2, command('finish a run that others wait for', followed, { fails: fc.boolean() }, finish)],
  [6, atOnce('call', anyTime, some(call), oneIn(8))],
  [3, atOnce('decide', waiting, some(approve, approve, ticket, ticket, deny, cancel))],
  [2, atOnce('refuse', waiting, some(deny, cancel))],
  [1, atOnce('approve', waiting, some(approve))],
  [3, atOnce('present a ticket', ticketed, some(present), fc.boolean())],
  [2, atOnce('interfere', queued, some(cancel, revoke, revoke, present))],
  [2, atOnce('cancel an approved call', approved, some(cancel), fc.boolean())],
  [1, atOnce('cancel a run', running, some(cancel, cancel, call))],
  [2, atOnce('anything', tasks(Boolean), some(call, approve, deny, ticket, present, cancel, revoke))],
  [1, passTime('pass time', anyTime, [LEASE_MS, TICKET_MS, APPROVAL_MS, COLLECT_MS])],
  [2, passTime('sit on an approval', queued, [LEASE_MS, TICKET_MS - LEASE_MS, TICKET_MS, TICKET_MS])],
  [1, command('redefine the capability', approved, { spend: fc.constantFrom(true, true, false) }, redefine)],
  [2, command('finish a run', runs, { fails: oneIn(4) }, finish)],
  [3, crash('crash before dispatch', approved, (member) => member.held > 0)],
  [
    2,
    crash('crash after dispatch', running, (member, real) =>
      real.unfinishedEffects.some((effect) => effect.member === member),
    ),
  ],
  [1, crash('crash while a request waits', waiting, (_member, real) => waiting.among(real).length > 0)],
  [2, command('wake', frozen, {}, (real, member) => real.wake(member))],
];

test(
  'in any order of calls, decisions, expiries and crashes, each effect has one approval and its turn, and no request is lost',
  async () => {
    expect(
      [SEED, RUNS].every(Number.isInteger) && RUNS > 0,
      'Give MODEL_SEED and MODEL_RUNS as whole numbers',
    ).toBe(true);
    const root = scratchFolder();
    const reached = {};
    const note = (name) => {
      reached[name] = (reached[name] ?? 0) + 1;
    };
    const steps = WEIGHTED_STEPS.flatMap(([weight, step]) => Array(weight).fill(step));
    const property = fc.asyncProperty(
      fc.commands(steps, { maxCommands: STEPS, size: 'max' }),
      async (drawn) => {
        const real = new ModelRun(root, note);
        try {
          await fc.asyncModelRun(() => ({ model: real, real }), drawn);
          await real.windDown();
        } finally {
          await real.cluster.close();
        }
      },
    );
    // The time limit ends the shrinking of a failure, so that the failure is still printed.
    await fc.assert(property, {
      seed: SEED,
      numRuns: RUNS,
      unbiased: true,
      endOnFailure: process.env.MUTANT !== undefined, // a mutant has only to fail, and shrinking takes minutes
      includeErrorInReport: true,
      interruptAfterTimeLimit: RUNS * 10_000,
      markInterruptAsFailure: true,
    });
    if (process.env.MODEL_RUNS) console.table(reached);
    if (RUNS >= DEFAULT_RUNS) expect(MUST_REACH.filter((name) => !reached[name])).toEqual([]);
  },
  RUNS * 10_000 + 60_000,
);
