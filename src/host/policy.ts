import { type Capability, isListing, type Risk } from './app.js';

/** The mildest first. With `ask-another`, the approver must be someone other than the requester. */
export const RULE_VALUES = ['allow', 'ask', 'ask-another', 'deny'] as const;
export const APPROVAL_MODES = ['manual', 'auto', 'full'] as const;

export type RuleValue = (typeof RULE_VALUES)[number];
export type Permission = Exclude<RuleValue, 'ask-another'>;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

export interface Decision {
  permission: Permission;
  /** The pattern that decided, or the mode. */
  rule: string;
  /** An approver's stored decision allowed it. */
  remembered?: true;
  /** The requester may not approve it. */
  needsSecond?: true;
  /** The `ask` patterns that an `allow` would have to beat. Absent where none could lift the question. */
  askedBy?: string[];
}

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

/** Whether `name` fits a pattern in which `*` stands for any run of characters. */
export function matches(pattern: string, name: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return name === pattern;
  if (!name.startsWith(head)) return false;
  let from = head.length;
  for (const part of parts) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.length - tail.length >= from && name.endsWith(tail);
}

/** An app's id holds no slash, so a lone star covers as much as a star on each side of one. */
const withSlash = (pattern: string): string => pattern.replace(/^[^/*]*\*+$/, '$&/*');

/** Whether `wide` matches every name that `narrow` does. Only a star of its own can match one of `narrow`. */
const covers = (wide: string, narrow: string): boolean => matches(withSlash(wide), withSlash(narrow));

/** Whether an `allow` is an exception to an `ask`: it is narrower, and wider in neither app nor capability. */
export const isException = (allow: string, ask: string): boolean => covers(ask, allow) && !covers(allow, ask);

/** Whether an `allow` rule with this pattern can lift the question from such a capability. */
export function mayAllow(pattern: string, risk: Risk): boolean {
  return risk !== 'grant' && (!risk.endsWith('confirm') || !pattern.includes('*'));
}

/** The rule to name when several agree. */
const narrowest = (rules: Decision[]): Decision | undefined =>
  rules.find((one) => !rules.some((other) => isException(other.rule, one.rule)));

/** The file's rules and mode. */
export class Policy {
  readonly #rules: Decision[];
  readonly #rulesByApp = new Map<string, Decision[]>();
  readonly #mode: ApprovalMode;

  constructor(rules: Record<string, RuleValue>, mode: ApprovalMode) {
    this.#rules = Object.entries(rules).map(([rule, value]) =>
      value === 'ask-another' ? { rule, permission: 'ask', needsSecond: true } : { rule, permission: value },
    );
    this.#mode = mode;
  }

  /** A denial depends on the name alone, so a denied app need not even start. */
  denial(appId: string, capabilityId: string): Decision | undefined {
    return this.#rulesOf(appId).find(
      ({ rule, permission }) => permission === 'deny' && matches(rule, `${appId}/${capabilityId}`),
    );
  }

  /** Like a denial, it is lifted by no other rule. */
  secondPerson(appId: string, capabilityId: string): Decision | undefined {
    return this.#rulesOf(appId).find(
      ({ rule, needsSecond }) => needsSecond && matches(rule, `${appId}/${capabilityId}`),
    );
  }

  decide(appId: string, { declaration: { id }, risk }: Capability, remembered: Decision[] = []): Decision {
    const denial = this.denial(appId, id);
    if (denial) return denial;
    // Clients list resources and prompts whenever they connect. That is discovery, unless a rule names them.
    const isDiscovery = risk === 'passive' && isListing(id);
    const matching = [...this.#rulesOf(appId), ...remembered].filter(
      ({ rule }) =>
        matches(rule, `${appId}/${id}`) && (!isDiscovery || /\/.*(?:resources|prompts)/.test(rule)),
    );
    const second = matching.find(({ needsSecond }) => needsSecond);
    if (second) return second;
    const allows = matching.filter(({ rule, permission }) => permission === 'allow' && mayAllow(rule, risk));
    const unbeaten = matching.filter(
      (ask) => ask.permission === 'ask' && !allows.some((allow) => isException(allow.rule, ask.rule)),
    );
    const ask = narrowest(unbeaten);
    if (ask) return { ...ask, askedBy: unbeaten.map(({ rule }) => rule) };
    return (
      narrowest(allows) ?? { permission: BY_MODE[risk][this.#mode], rule: `mode ${this.#mode}`, askedBy: [] }
    );
  }

  /** Those that could match, so that other apps' rules cost a call nothing. */
  #rulesOf(appId: string): Decision[] {
    const mayMatch = ({ rule }: Decision): boolean => {
      const [head = ''] = rule.split('*', 1);
      return head.startsWith(`${appId}/`) || `${appId}/`.startsWith(head);
    };
    const rules = this.#rulesByApp.get(appId) ?? this.#rules.filter(mayMatch);
    this.#rulesByApp.set(appId, rules);
    return rules;
  }
}
