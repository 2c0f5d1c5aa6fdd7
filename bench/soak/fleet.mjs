import { setTimeout as sleep } from 'node:timers/promises';
import { gateway } from '../support/gateway.mjs';

export const GATEWAYS = 3;
const PATIENCE_MS = 120_000;

/** Gateways on one store. Each has a slot, in which another takes its place when it is killed. */
export class Fleet {
  kills = 0;
  retries = 0;
  #home;
  #onFailure;
  #stopped = false;
  #up = [];
  #ready = [];

  constructor(home, onFailure) {
    this.#home = home;
    this.#onFailure = onFailure;
    for (let slot = 0; slot < GATEWAYS; slot++) this.#ready[slot] = this.#start(slot);
  }

  ready() {
    return Promise.all(this.#ready);
  }

  /** Resolves once the gateway is dead, while the next one starts. */
  kill(slot, afterMs) {
    const killed = this.#ready[slot].then(async () => {
      await sleep(afterMs);
      // Clients learn of the death only by failing.
      await this.#up[slot]?.stop('SIGKILL');
      this.#up[slot] = undefined;
      this.kills++;
    });
    this.#ready[slot] = killed.then(() => this.#start(slot));
    return killed;
  }

  /** Tries the `slots` in turn until one answers. An attempt gives `undefined` to be tried again. */
  async persistently(slots, attempt) {
    const deadline = performance.now() + PATIENCE_MS;
    for (let turn = 0; !this.#stopped && performance.now() < deadline; turn++) {
      const slot = slots[turn % slots.length];
      if (this.#up[slot]) {
        const answer = await attempt(this.#up[slot], slot).catch(unlessDisconnected);
        if (answer !== undefined) return answer;
        this.retries++;
      }
      if (turn >= slots.length - 1) await sleep(50);
    }
    throw new Error(`No gateway answered for ${PATIENCE_MS / 1000} s.`);
  }

  async stop() {
    this.#stopped = true;
    await this.ready();
    await Promise.all(this.#up.map((running) => running?.stop('SIGKILL')));
  }

  async #start(slot) {
    if (this.#stopped) return;
    try {
      const running = await gateway(this.#home);
      running.child.on('exit', (code, signal) => {
        if (!running.child.killed)
          this.#onFailure(new Error(`A gateway ended by itself, with ${signal ?? code}.`));
      });
      this.#up[slot] = running;
    } catch (error) {
      this.#onFailure(error);
    }
  }
}

function unlessDisconnected(error) {
  if (!['fetch failed', 'terminated'].includes(error.message)) throw error;
}
