import type { JsonObject } from '../../sdk/index.js';
import type { Store } from '../../store/index.js';
import { type Capability, isListing, type Risk, type Target } from '../apps/index.js';
import type { Caller } from '../callers/index.js';
import type { Allowed, ApprovalMode, Decision, Permission, RuleValue } from './decision.js';
import { isException, matches, mayAllow } from './patterns.js';
import { patternOf, type RuleScope, rulesInForce } from './remember.js';
import { readSnapshot } from './snapshots.js';

const BY_MODE: Record<Risk, Record<ApprovalMode, Permission>> = {
  passive: { manual: 'allow', auto: 'allow', full: 'allow' },
  plain: { manual: 'allow', auto: 'allow', full: 'allow' },
  'claims-read-only': { manual: 'ask', auto: 'allow', full: 'allow' },
  foreign: { manual: 'ask', auto: 'ask', full: 'allow' },
  paid: { manual: 'ask', auto: 'allow', full: 'allow' }, // within the daily budget
  'paid-confirm': { manual: 'ask', auto: 'ask', full: 'ask' },
  confirm: { manual: 'ask', auto: 'ask', full: 'ask' },
  grant: { manual: 'ask', auto: 'ask', full: 'ask' },
};

interface Rule {
  pattern: string;
  value: RuleValue;
  remembered?: true;
}

/** A prepared call, as policy judges it. */
export interface JudgedCall {
  scope: string;
  caller: Caller;
  target: Target;
  payload: JsonObject;
}

/** The rule to name when several agree. */
const narrowest = (rules: Rule[]): Rule | undefined =>
  rules.find((one) => !rules.some((other) => isException(other.pattern, one.pattern)));

const allowed = (rule: string, remembered = false): Allowed =>
  ({ permission: 'allow', rule: remembered ? `remembered ${rule}` : rule, remembered }) as Allowed;

/** Decides whether a call runs, asks or is refused: by the config's rules, remembered decisions, and the mode. */
export class Policy {
  readonly #rules: Rule[];
  readonly #rulesByApp = new Map<string, Rule[]>();

  constructor(
    rules: Record<string, RuleValue>,
    private readonly mode: ApprovalMode,
    private readonly store: Store,
    private readonly now: () => number,
  ) {
    this.#rules = Object.entries(rules).map(([pattern, value]) => ({ pattern, value }));
  }

  /** Every call is judged here after it is prepared, and a gated one again when its ticket is spent. */
  async decide({ scope, caller, target: { app, capability, fingerprint } }: JudgedCall): Promise<Decision> {
    const byConfig = this.#decideWith(app.id, capability, []);
    // Remembered decisions only allow, so a call that does not ask needs no look at the store.
    if (byConfig.permission !== 'ask') return byConfig;
    return (await this.forApp({ scope, appId: app.id, fingerprint, callerId: caller.id }))(capability);
  }

  /** Judges any number of an app's capabilities with one read of the store. Nothing is cached, so all processes agree at once. */
  forApp(app: RuleScope): Promise<(capability: Capability) => Decision> {
    return this.store.read(async (db) => {
      const rows = await rulesInForce({ db, now: this.now() }, app);
      const stored = await Promise.all(
        rows.map(async (row) => ({ ...row, definitions: await readSnapshot(db, app.scope, row.snapshot) })),
      );
      return (capability) => {
        const { id } = capability.declaration;
        const remembered = stored
          .filter(
            (row) =>
              (row.capabilityId ?? id) === id && row.definitions.get(id)?.hash === capability.definition,
          )
          .map((row): Rule => ({ pattern: patternOf(row), value: 'allow', remembered: true }));
        return this.#decideWith(app.appId, capability, remembered);
      };
    });
  }

  /** What would be decided if a person had allowed this capability for good. */
  ifAlwaysAllowed(appId: string, capability: Capability): Decision {
    const pattern = `${appId}/${capability.declaration.id}`;
    return this.#decideWith(appId, capability, [{ pattern, value: 'allow', remembered: true }]);
  }

  /** The `deny` pattern that covers a capability. It goes by the name alone, so a denied app need not even start. */
  deniedBy(appId: string, capabilityId: string): string | undefined {
    return this.#matching(appId, capabilityId).find(({ value }) => value === 'deny')?.pattern;
  }

  needsSecondPerson(appId: string, capabilityId: string): boolean {
    return this.#matching(appId, capabilityId).some(({ value }) => value === 'ask-another');
  }

  #decideWith(appId: string, { declaration: { id }, risk }: Capability, remembered: Rule[]): Decision {
    // Clients list resources and prompts whenever they connect. That is discovery, unless a rule names them.
    const isDiscovery = risk === 'passive' && isListing(id);
    const rules = [...this.#matching(appId, id), ...remembered].filter(
      ({ pattern, value }) => !isDiscovery || value === 'deny' || /\/.*(?:resources|prompts)/.test(pattern),
    );
    const withValue = (wanted: RuleValue): Rule[] => rules.filter(({ value }) => value === wanted);
    const [deny] = withValue('deny');
    if (deny) return { permission: 'deny', rule: deny.pattern };
    const [second] = withValue('ask-another');
    if (second) return { permission: 'ask', rule: second.pattern, reason: { by: 'second-person' } };
    const allows = withValue('allow').filter(({ pattern }) => mayAllow(pattern, risk));
    const asks = withValue('ask').filter(
      (ask) => !allows.some((allow) => isException(allow.pattern, ask.pattern)),
    );
    const [ask, allow] = [narrowest(asks), narrowest(allows)];
    if (ask) {
      const patterns = asks.map(({ pattern }) => pattern);
      return { permission: 'ask', rule: ask.pattern, reason: { by: 'rules', patterns } };
    }
    if (allow) return allowed(allow.pattern, allow.remembered);
    const mode = this.mode;
    return BY_MODE[risk][mode] === 'allow'
      ? allowed(`mode ${mode}`)
      : { permission: 'ask', rule: `mode ${mode}`, reason: { by: 'mode', mode } };
  }

  #matching(appId: string, capabilityId: string): Rule[] {
    // Rules that could match this app are kept apart, so that other apps' rules cost a call nothing.
    const mayMatch = ({ pattern }: Rule): boolean => {
      const [head = ''] = pattern.split('*', 1);
      return head.startsWith(`${appId}/`) || `${appId}/`.startsWith(head);
    };
    const ofApp = this.#rulesByApp.get(appId) ?? this.#rules.filter(mayMatch);
    this.#rulesByApp.set(appId, ofApp);
    return ofApp.filter(({ pattern }) => matches(pattern, `${appId}/${capabilityId}`));
  }
}
