import type { Capability, Target } from '../app.js';
import type { Caller } from '../caller.js';
import type { Decision, Policy } from '../policy.js';
import type { Store } from '../store/store.js';
import { patternOf, rulesInForce } from './remember.js';
import { readSnapshot } from './snapshots.js';

/** Policy with the remembered decisions in it. They are read for each call, so every process agrees at once. */
export class Rules {
  readonly #store: Store;
  readonly #policy: Policy;
  readonly #now: () => number;

  constructor(store: Store, policy: Policy, now: () => number) {
    this.#store = store;
    this.#policy = policy;
    this.#now = now;
  }

  async decide(scope: string, { app, capability, fingerprint }: Target, caller: Caller): Promise<Decision> {
    const byFile = this.#policy.decide(app.id, capability);
    // Remembered decisions only allow, so a call that does not ask needs no look at the store.
    return byFile.permission === 'ask'
      ? (await this.judge(scope, app.id, fingerprint, caller))(capability)
      : byFile;
  }

  /** Reads the store once, for judging any number of an app's capabilities. */
  judge(
    scope: string,
    appId: string,
    fingerprint: string,
    caller: Caller,
  ): Promise<(capability: Capability) => Decision> {
    return this.#store.read(async (db) => {
      const rows = await rulesInForce(
        { db, now: this.#now() },
        { scope, appId, fingerprint, callerId: caller.id },
      );
      const rules = await Promise.all(
        rows.map(async (row) => ({ ...row, definitions: await readSnapshot(db, scope, row.snapshot) })),
      );
      return (capability) => {
        const { id } = capability.declaration;
        const remembered = rules
          .filter(
            (rule) =>
              (rule.capabilityId ?? id) === id && rule.definitions.get(id)?.hash === capability.definition,
          )
          .map((rule): Decision => ({ permission: 'allow', rule: patternOf(rule), remembered: true }));
        return this.#policy.decide(appId, capability, remembered);
      };
    });
  }
}
