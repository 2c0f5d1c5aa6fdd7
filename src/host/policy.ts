import type { Risk, Target } from './app.js';

export const PERMISSIONS = ['allow', 'ask', 'deny'] as const;
export const APPROVAL_MODES = ['manual', 'auto', 'full'] as const;

export type Permission = (typeof PERMISSIONS)[number];
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

export interface Decision {
  permission: Permission;
  /** The pattern that decided, or the mode. */
  rule: string;
}

const BY_MODE: Record<Risk, Record<ApprovalMode, Permission>> = {
  plain: { manual: 'allow', auto: 'allow', full: 'allow' },
  'claims-read-only': { manual: 'ask', auto: 'allow', full: 'allow' },
  foreign: { manual: 'ask', auto: 'ask', full: 'allow' },
  paid: { manual: 'ask', auto: 'ask', full: 'ask' },
  confirm: { manual: 'ask', auto: 'ask', full: 'ask' },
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

function literalLength({ rule }: Decision): number {
  return rule.replaceAll('*', '').length;
}

export class Policy {
  readonly #rules: Decision[];
  readonly #mode: ApprovalMode;

  constructor(rules: Record<string, Permission>, mode: ApprovalMode) {
    this.#rules = Object.entries(rules).map(([rule, permission]) => ({ rule, permission }));
    this.#mode = mode;
  }

  decide({ app, capability: { declaration, risk } }: Target): Decision {
    const name = `${app.id}/${declaration.id}`;
    const mayAllow = (rule: string): boolean => risk !== 'paid' && (risk !== 'confirm' || rule === name);
    const matching = this.#rules.filter(
      ({ rule, permission }) => matches(rule, name) && (permission !== 'allow' || mayAllow(rule)),
    );
    const [mostLiteral] = matching.toSorted(
      (a, b) =>
        literalLength(b) - literalLength(a) ||
        Number(b.permission === 'ask') - Number(a.permission === 'ask'),
    );
    return (
      matching.find(({ permission }) => permission === 'deny') ??
      mostLiteral ?? { permission: BY_MODE[risk][this.#mode], rule: `mode ${this.#mode}` }
    );
  }
}
