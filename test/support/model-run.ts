import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from './cluster.js';
import { gate } from './host.js';
import { advance, COLLECT_MS, emptyModel, hasTurn, isOpen, LEASE_MS, TICKET_MS } from './task-model.js';

const PATIENCE_MS = 20_000; // only a failing run waits this long

export const pick = (items, index) => items[index % items.length];
const keyOf = ({ id, revision }) => `${id}@${revision}`;
const targetOf = ({ id, n, revision }) => ({
  appId: 'demo',
  capabilityId: 'send',
  taskId: id,
  revision,
  payload: { n },
});
const resultOf = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.code ?? String(error),
  );

/** Does each step to a cluster, and has the model judge what came of it. `note` hears of the states that were reached. */
export class ModelRun {
  #models = [emptyModel()];
  #note;
  #digests = new Map();
  #tickets = new Map();
  #decided = new Set();
  #presentations = [];
  #judgedEffects = 0;
  #leaseOutlivesHost = false;

  constructor(root, note) {
    this.cluster = new Cluster(root);
    this.#note = note;
  }

  /** Any of the possible models. They agree on all that can be seen. */
  get model() {
    return this.#models[0];
  }

  /** With `spend`, the hosts use their approvals meanwhile, and the step lasts until each is used. */
  async atOnce(actions, task, spend) {
    if (spend && this.#leaseOutlivesHost) await this.passTime(LEASE_MS);
    const up = this.cluster.where('up');
    if (spend) for (const { brake } of up) brake.open();
    const events = await Promise.all(actions.map((action) => this.#act(action, task, pick(up, action.host))));
    if (spend) {
      await this.#untilSpent();
      for (const member of up) member.brake = gate();
    }
    if (spend || actions.some(({ kind }) => kind === 'approve')) {
      if (!spend) this.cluster.patrol(); // so that the owner takes the approval in hand
      await Promise.all(up.map((member) => this.cluster.flush(member)));
    }
    if (spend && task?.state === 'queued' && task.spendable && actions.some(({ kind }) => kind === 'cancel'))
      this.#note('cancel raced a spend');
    await this.#judge(events);
  }

  async passTime(ms) {
    this.cluster.elapsed += ms;
    this.#leaseOutlivesHost = false;
    const cutOff = this.cluster.members.filter(({ state }) => state !== 'up').map(({ name }) => name);
    const renewed = (await this.cluster.tasks())
      .filter(({ state }) => state === 'running')
      .map(({ id }) => id);
    await this.#judge([{ kind: 'time', ms, cutOff, renewed }]);
  }

  async redefine() {
    this.cluster.definition++;
    await this.#judge([{ kind: 'redefine' }]);
  }

  async crash(member, state) {
    member.state = state;
    this.#leaseOutlivesHost = true;
    if (state === 'killed') this.cluster.join();
    if (member.held > 0) this.#note(`${state} before dispatch`);
    if (this.model.tasks.some((task) => task.state === 'running' && task.host === member.name))
      this.#note(`${state} after dispatch`);
    await this.#judge([]);
  }

  async wake(member) {
    member.state = 'up';
    if (member.held > 0) this.#note('woke with an approval in hand');
    await this.#judge([]);
  }

  get unfinishedEffects() {
    return this.cluster.effects.filter(({ member, finished }) => !finished && member.state === 'up');
  }

  /** A cancelled run's failure is taken for the abort, and changes nothing, so such a run always succeeds here. */
  async finish(effect, mayFail = false) {
    const fails = mayFail && this.model.tasks.find(({ id }) => id === effect.id).state !== 'CANCELLED';
    const state = fails ? 'PROVIDER_ERROR' : 'completed';
    Object.assign(effect, { finished: true }).finish(fails);
    await this.#until(`The result of ${effect.id} was lost.`, async () =>
      (await this.cluster.tasks()).some((task) => task.id === effect.id && task.state === state),
    );
    await this.#judge([{ kind: 'finish', id: effect.id, state }]);
  }

  /** Every accepted request must come to an end, with a reply that is true of its effect. */
  async windDown() {
    for (const member of this.cluster.where('frozen')) await this.wake(member);
    await this.atOnce([], undefined, true);
    while (this.unfinishedEffects.length > 0) {
      for (const effect of this.unfinishedEffects) await this.finish(effect);
      await this.atOnce([], undefined, true);
    }
    await this.passTime(COLLECT_MS);
    assert.deepEqual(this.model.tasks.filter(isOpen), []);
    for (const { id } of this.model.tasks) {
      const { reply } = await this.cluster.where('up')[0].host.tasks.detail(id, { withPayload: false });
      const effects = this.cluster.effects.filter((effect) => effect.id === id);
      assert.equal(effects.length, reply.error?.disposition === 'not_dispatched' ? 0 : 1, reply.text);
    }
    await this.cluster.close();
    assert.equal(
      this.cluster.effects.length,
      this.#judgedEffects,
      'A host used an old approval as it closed.',
    );
  }

  async #act({ kind, caller, n, requestId, stale, byAgent }, task, member) {
    const { host } = member;
    if (kind === 'call') {
      const options = { requestId, client: `caller-${caller}` };
      const { runId: id, status, error, repeated = false } = await host.call('demo', 'send', { n }, options);
      const final = id !== undefined && (status === 'success' || status === 'error');
      return { kind, caller, n, requestId, id, final, repeated, result: error?.code ?? status };
    }
    if (kind === 'revoke') return { kind, result: await resultOf(host.approvals.revoke()) };
    const { id } = task;
    if (kind === 'cancel' && !byAgent)
      return { kind, id, result: await resultOf(host.tasks.cancel(id, 'test')) };
    if (kind === 'cancel') {
      const { error, data } = await host.call('demo', 'gatehouse.cancel', { task: id });
      return { kind, id, result: error?.code ?? 'ok', final: data?.status === 'cancelled' };
    }
    const reviewed = { ...task, revision: task.revision - Number(stale) };
    const event = { kind, id, revision: reviewed.revision };
    if (kind === 'present') return { ...event, revision: await this.#present(task, reviewed, member) };
    if (kind === 'ticket') {
      const issued = host
        .approve(targetOf(reviewed))
        .then((ticket) => this.#tickets.set(keyOf(reviewed), ticket));
      return { ...event, result: await resultOf(issued) };
    }
    // No digest is known of a revision that nobody saw waiting, so it gets that of another request.
    const seen = this.#digests.get(keyOf(reviewed));
    const foreign = [...this.#digests].find(([key]) => !key.startsWith(id))?.[1] ?? '0'.repeat(64);
    const decision = { decision: kind, digest: seen ?? foreign, approver: 'test' };
    const result = await resultOf(host.approvals.decide(id, decision));
    if (kind === 'approve' && result === 'ok') this.#decided.add(keyOf(reviewed));
    return { ...event, revision: seen ? reviewed.revision : 0, result };
  }

  /** Shows the ticket of the `reviewed` revision, or else any other, for the task as it is. Gives the revision that it is good for. */
  async #present(task, reviewed, member) {
    const own = this.#tickets.get(keyOf(reviewed));
    const other = [...this.#tickets].find(([key]) => key !== keyOf(task))?.[1] ?? 'made up';
    const presentation = { task, member, pending: true };
    resultOf(member.host.executeApproved(targetOf(task), own ?? other)).then(() => {
      presentation.pending = false;
    });
    if (own && reviewed.revision === task.revision) this.#presentations.push(presentation);
    await this.cluster.flush(member);
    return own ? reviewed.revision : 0;
  }

  #untilSpent() {
    return this.#until('An approved call never started.', async () => {
      const shown = this.#presentations.filter(({ member }) => member.state === 'up');
      const pending = shown.filter((presentation) => presentation.pending).map(({ task }) => keyOf(task));
      const seen = new Map((await this.cluster.tasks()).map((task) => [task.id, task]));
      const tasks = this.model.tasks
        .map(({ id, caller, peers = [...seen.keys()] }) => ({ ...seen.get(id), caller, peers }))
        .map((task) => ({ ...task, byTicket: !this.#decided.has(keyOf(task)) }));
      const queued = tasks.filter((task) => task.state === 'queued' && hasTurn(tasks, task)).map(keyOf);
      if (queued.some((key) => this.#decided.has(key) || pending.includes(key))) {
        this.cluster.patrol();
        return false;
      }
      // An adoption refuses a spend that is under way, and leaves its ticket good.
      const refused = shown.find(
        ({ task }) => queued.includes(keyOf(task)) && task.definition === this.model.definition,
      );
      if (!refused) return true;
      assert(refused.task.askedAt < this.model.now, 'A good ticket was refused.');
      await this.#present(refused.task, refused.task, refused.member);
      return false;
    });
  }

  async #until(failure, isDone) {
    const deadline = performance.now() + PATIENCE_MS;
    while (!(await isDone())) {
      assert(performance.now() < deadline, failure);
      await sleep(2);
    }
  }

  async #judge(acts) {
    const before = new Map(this.model.tasks.map((task) => [task.id, task]));
    const seen = await this.cluster.tasks();
    const effects = this.cluster.effects
      .slice(this.#judgedEffects)
      .map(({ id, n, revision, member }) => ({ kind: 'effect', id, n, revision, host: member.name }));
    this.#judgedEffects += effects.length;
    const outdated = seen
      .filter(({ id, state }) => state === 'STALE_PLAN' && before.get(id)?.state !== state)
      .map(({ id }) => ({ kind: 'outdate', id }));
    const inbox = await this.cluster.where('up').at(-1).host.approvals.summaries();
    const listed = inbox.map(({ id }) => id);
    this.#models = advance(this.#models, [...acts, ...effects, ...outdated], seen, listed);

    const waiting = seen.filter(({ state }) => state === 'needs-approval').map(keyOf);
    assert.deepEqual(inbox.map(keyOf).sort(), waiting.sort());
    for (const request of inbox) this.#digests.set(keyOf(request), request.digest);
    for (const name of this.#reached(before, acts, effects)) this.#note(name);
    for (const name of this.#reachedInOrder(before, effects)) this.#note(name);
  }

  *#reachedInOrder(before, effects) {
    const { tasks, now } = this.model;
    for (const [index, task] of tasks.entries()) {
      const was = before.get(task.id);
      const earlier = tasks.slice(0, index).filter(({ caller }) => caller === task.caller);
      const twins = tasks.filter((other) => other !== task && other.n === task.n && isOpen(other));
      if (!was && !task.requestId)
        for (const { caller } of twins)
          yield `same call anew, ${caller === task.caller ? 'one caller' : 'two callers'}`;
      if (was?.state === 'queued' && was.turnAt === undefined && task.turnAt === now) yield 'turn came';
      if (task.state === 'needs-approval' && task.revision > was?.revision) {
        const cause = earlier.find(({ id, state }) => before.get(id).state !== state);
        if (cause) yield `${was.state} behind ${cause.state}`;
      }
      if (effects.some(({ id }) => id === task.id) && earlier.some(({ state }) => state === 'needs-approval'))
        yield 'overtook an undecided call';
    }
  }

  *#reached(before, acts, effects) {
    for (const { id, state } of this.model.tasks) {
      const was = before.get(id)?.state;
      if (was && was !== state) yield `${was} → ${state}`;
      if (was !== 'queued' || state !== 'needs-approval') continue;
      if (this.model.now >= before.get(id).turnAt + TICKET_MS) yield 'ticket expired';
      if (acts.some(({ kind }) => kind === 'revoke')) yield 'ticket revoked';
    }
    for (const effect of effects)
      yield this.#decided.has(keyOf(effect)) ? 'run by decision' : 'run by ticket';
    for (const { kind, id, requestId, result, revision } of acts) {
      const task = before.get(id);
      if (kind === 'call' && task)
        yield `repeat ${requestId ? 'with' : 'without'} requestId, ${isOpen(task) ? 'open' : 'ended'}`;
      if (kind === 'call' && result === 'INVALID_PARAMETERS') yield 'requestId of another call';
      if (kind === 'approve' && task.state === 'needs-approval' && revision < task.revision)
        yield 'stale digest';
    }
    const grants = acts.filter(({ kind }) => kind === 'approve' || kind === 'ticket');
    if (grants.length > 1 && grants.some(({ result }) => result === 'ok')) yield 'approvals raced';
    for (const effect of effects)
      if (this.#presentations.filter(({ task }) => keyOf(task) === keyOf(effect)).length > 1)
        yield 'spends raced';
  }
}
