import type { Capability, Risk } from './app.js';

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

export function literalLength(pattern: string): number {
  return pattern.replaceAll('*', '').length;
}

/** Whether an `allow` rule with this pattern can lift the question from such a capability. */
export function mayAllow(pattern: string, risk: Risk): boolean {
  return risk !== 'grant' && (!risk.endsWith('confirm') || !pattern.includes('*'));
}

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
    const applies = ({ rule, permission }: Decision): boolean =>
      risk !== 'passive' &&
      matches(rule, `${appId}/${id}`) &&
      (permission !== 'allow' || mayAllow(rule, risk));
    const [mostLiteral] = [...this.#rulesOf(appId), ...remembered]
      .filter(applies)
      .sort(
        (a, b) =>
          literalLength(b.rule) - literalLength(a.rule) ||
          Number(b.permission === 'ask') - Number(a.permission === 'ask'),
      );
    return (
      this.denial(appId, id) ??
      (risk === 'passive' ? undefined : this.secondPerson(appId, id)) ??
      mostLiteral ?? { permission: BY_MODE[risk][this.#mode], rule: `mode ${this.#mode}` }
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
