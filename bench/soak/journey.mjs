import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { replyOf } from '../support/gateway.mjs';
import { GATEWAYS } from './fleet.mjs';

export const isOpen = ({ status }) => ['needs-approval', 'queued', 'running'].includes(status);

/** What people do at once about a request, in how many of 100 calls, and how it may then end. */
export const PLANS = [
  { share: 68, acts: ['approve'], endings: ['success', 'OUTCOME_UNKNOWN'] },
  { share: 8, acts: ['approve', 'approve'], endings: ['success', 'OUTCOME_UNKNOWN'] },
  { share: 8, acts: ['approve', 'cancel'], endings: ['success', 'OUTCOME_UNKNOWN', 'CANCELLED'] },
  { share: 4, acts: ['approve', 'deny'], endings: ['success', 'OUTCOME_UNKNOWN', 'DENIED'] },
  { share: 6, acts: ['deny'], endings: ['DENIED'] },
  { share: 6, acts: ['cancel'], endings: ['CANCELLED'] },
].flatMap((plan) => Array(plan.share).fill(plan));

const slotsFrom = (first, count = GATEWAYS) =>
  Array.from({ length: count }, (_, step) => (first + step) % GATEWAYS);

export function api(fleet, path, body, slots = slotsFrom(0)) {
  return fleet.persistently(slots, async (running) => {
    const response = await running.api(path, body);
    return response.status < 500 ? response : undefined;
  });
}

/** One gated call, as its agent and its approvers live it. It keeps what they were told, for the verdict. */
export class Journey {
  taskIds = new Set();
  approvedDigests = new Set();
  acknowledgedDecisions = [];
  #sends = 0;
  /** Sends after the first that got no answer. */
  #unansweredRepeats = 0;
  #fleet;
  #caller;
  #random;
  #taker;

  /** `caller` holds the headers that say who calls. */
  constructor(fleet, n, random, caller) {
    this.#caller = caller;
    this.#fleet = fleet;
    this.#random = random;
    this.n = n;
    this.plan = PLANS[random('plan', PLANS.length)];
    this.requestId = random('named', 2) ? `call-${n}` : undefined;
  }

  async ask() {
    for (const occasion of this.#random('impatient', 5) === 0 ? ['first', 'second'] : ['first']) {
      const { reply, slot } = await this.#send(occasion);
      assert.equal(reply.status, 'needs-approval', `Call ${this.n} did not wait: ${reply.text}`);
      this.taskId = reply.runId;
      this.#taker = slot;
    }
  }

  /**
   * How many more requests the retries may have made. The retry of the first send makes none. A later send may
   * be a repeat, and the store does not say which gateway holds a repeat, so nobody can tell that it broke off.
   */
  get spareRequests() {
    return this.requestId ? 0 : this.#unansweredRepeats;
  }

  /** Reads the task as an approver. Gives its status, and the digest to decide on if it waits. */
  async look() {
    const { status, reply } = await this.#expectOk(`/tasks/${this.taskId}?payload=omit`);
    this.reply = reply;
    if (status !== 'needs-approval') return { status };
    const { payload, digest } = await this.#expectOk(`/approvals/${this.taskId}`);
    assert.deepEqual(payload, { n: this.n });
    return { status, digest };
  }

  /**
   * The same call again gets the result, if it has a requestId or is its caller's latest. Without a requestId it
   * asks anew if it is not the latest, and may do so if the reply with the result was lost.
   */
  async collect(isLatest) {
    if (this.#random('repeats', 3) !== 0) return;
    const before = this.#unansweredRepeats;
    const { reply } = await this.#send('last');
    const mustAskAnew = !this.requestId && !isLatest;
    const mayAskAnew = mustAskAnew || (!this.requestId && this.#unansweredRepeats > before);
    if (reply.runId === this.taskId) Object.assign(this, { reply, gotOldResult: mustAskAnew });
    else if (mayAskAnew && reply.status === 'needs-approval') {
      this.askedAnew = reply.runId;
      await this.#expectOk(`/tasks/${reply.runId}/cancel`, {});
    }
  }

  #send(occasion) {
    const input = { id: 'send', parameters: { n: this.n }, requestId: this.requestId };
    return this.#fleet.persistently(slotsFrom(this.#random(occasion, GATEWAYS)), async (running, slot) => {
      const mayBeRepeat = this.#sends++ > 0;
      if (mayBeRepeat) this.#unansweredRepeats++;
      const result = await running.call('soak', input, undefined, this.#caller);
      const reply = result && replyOf(result);
      if (!reply || reply.error?.code === 'STORE_UNAVAILABLE') return undefined;
      if (mayBeRepeat) this.#unansweredRepeats--;
      assert(reply.runId, `Call ${this.n} was refused: ${reply.text}`);
      this.taskIds.add(reply.runId);
      return { reply, slot };
    });
  }

  async decide(digest) {
    const act = async (decision, index) => {
      // Never through the process that took the call.
      const others = slotsFrom(this.#taker + 1, GATEWAYS - 1);
      if ((this.n + index) % 2) others.reverse();
      if (index > 0) await sleep(this.#random('lag', decision === 'cancel' ? 60 : 2));
      if (decision === 'cancel') return this.#expectOk(`/tasks/${this.taskId}/cancel`, {}, others);
      if (decision === 'approve') this.approvedDigests.add(digest);
      const { status } = await api(this.#fleet, `/approvals/${this.taskId}`, { decision, digest }, others);
      if (status === 200) this.acknowledgedDecisions.push({ decision, digest });
      else assert.equal(status, 409, `A decision on ${this.taskId} got HTTP ${status}.`);
    };
    await Promise.all(this.plan.acts.map(act));
  }

  async #expectOk(path, body, slots = slotsFrom(this.n)) {
    const response = await api(this.#fleet, path, body, slots);
    assert.equal(response.status, 200, `${path} gave ${JSON.stringify(response.body)}`);
    return response.body;
  }
}
