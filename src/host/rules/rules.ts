import { AppContractError } from '../../sdk/errors.js';
import type { Capability, Target } from '../app.js';
import { writeAudit } from '../audit/writing.js';
import type { Decision, Policy } from '../policy.js';
import { beginSession, type ScopeSource } from '../session.js';
import type { Store } from '../store/store.js';
import { patternOf, rulesInForce } from './remember.js';
import { readSnapshot } from './snapshots.js';

export interface StoredRule {
  id: string;
  appId: string;
  pattern: string;
  approver: string;
  createdAt: string;
  expiresAt: string | null;
}

/** Policy with the remembered decisions in it. They are read for each call, so every process agrees at once. */
export class Rules {
  readonly #store: Store;
  readonly #policy: Policy;
  readonly #now: () => number;
  readonly #currentScope: ScopeSource;

  constructor(store: Store, policy: Policy, now: () => number, currentScope: ScopeSource) {
    this.#store = store;
    this.#policy = policy;
    this.#now = now;
    this.#currentScope = currentScope;
  }

  async decide(scope: string, { app, capability, fingerprint }: Target): Promise<Decision> {
    const byFile = this.#policy.decide(app.id, capability);
    // Remembered decisions only allow, so a call that does not ask needs no look at the store.
    return byFile.permission === 'ask' ? (await this.judge(scope, app.id, fingerprint))(capability) : byFile;
  }

  /** Reads the store once, for judging any number of an app's capabilities. */
  judge(scope: string, appId: string, fingerprint: string): Promise<(capability: Capability) => Decision> {
    return this.#store.read(async (db) => {
      const rows = await rulesInForce({ db, now: this.#now() }, { scope, appId, fingerprint });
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

  async list(): Promise<StoredRule[]> {
    const { scope } = beginSession(this.#currentScope);
    const rows = await this.#store.read((db) =>
      db.selectFrom('rules').selectAll().where('scope', '=', scope).orderBy('createdAt').execute(),
    );
    return rows
      .filter(({ expiresAt }) => expiresAt === null || expiresAt > this.#now())
      .map((row) => ({
        id: row.id,
        appId: row.appId,
        pattern: patternOf(row),
        approver: row.approver,
        createdAt: new Date(row.createdAt).toISOString(),
        expiresAt: row.expiresAt === null ? null : new Date(row.expiresAt).toISOString(),
      }));
  }

  async revoke(id: string, approver: string): Promise<void> {
    const { scope } = beginSession(this.#currentScope);
    await this.#store.write(async (db) => {
      const rule = await db
        .deleteFrom('rules')
        .where('scope', '=', scope)
        .where('id', '=', id)
        .returningAll()
        .executeTakeFirst();
      if (!rule)
        throw new AppContractError('UNKNOWN_RULE', 'There is no such rule. List the rules to find its id.');
      const { appId, capabilityId } = rule;
      await writeAudit(db, {
        at: this.#now(),
        scope,
        event: 'forget',
        appId,
        capabilityId: capabilityId ?? '*',
        rule: patternOf(rule),
        approver,
      });
    });
  }
}
