import type { Cause, Match } from './clause.js';
import type {
  Allowed,
  ApprovalMode,
  Asks,
  Decision,
  Explanation,
  NearMiss,
  Permission,
  Risk,
  RuleName,
} from './decision.js';
import { covers, isException } from './patterns.js';
import { type Clause, isPlain, type RuleValue } from './schema.js';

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

const NAMED_MISSES = 3;

/** Whether an `allow` rule with this pattern can lift the question from such a capability. */
export function mayAllow(pattern: string, risk: Risk): boolean {
  return risk !== 'grant' && (!risk.endsWith('confirm') || !pattern.includes('*'));
}

export interface Rule {
  pattern: string;
  clause: Clause;
  /** Set for a remembered decision. */
  approver?: string;
}

export interface Tried {
  rule: Rule;
  match: Match;
}

type Matched = Rule & { cause: Cause };

/** An `allow` beats a plain `ask` that it is narrower than. Its conditions make it narrower than its own pattern. */
export const beats = (allow: Pick<Rule, 'pattern' | 'clause'>, ask: string): boolean =>
  isPlain(allow.clause) ? isException(allow.pattern, ask) : covers(ask, allow.pattern);

/** The rule to name when several agree. */
const narrowest = (rules: Matched[]): Matched | undefined =>
  rules.find(
    (one) => !rules.some((other) => other.pattern !== one.pattern && isException(other.pattern, one.pattern)),
  );

const labelOf = ({ pattern, approver }: RuleName): string =>
  approver === undefined ? pattern : `remembered ${pattern}`;

const allowed = (pattern: string, approver?: string): Allowed =>
  ({
    permission: 'allow',
    rule: labelOf({ pattern, approver }),
    remembered: approver !== undefined,
    approver,
  }) as Allowed;

/** The rules that name the capability and did not decide, each with its reason. */
function nearMissesOf(tried: Tried[], risk: Risk, { permission }: Decision): NearMiss[] {
  return tried.flatMap(({ rule: { pattern, clause, approver }, match }): NearMiss[] => {
    const name = {
      pattern,
      value: clause.then,
      ...(!isPlain(clause) && { clause }),
      ...(approver !== undefined && { approver }),
    };
    if (!match.matches) return [{ ...name, miss: match.miss }];
    if (
      clause.then === permission ||
      (clause.then === 'ask-another' && permission === 'ask') ||
      match.cause.unreadable
    )
      return [];
    const isTooWide = clause.then === 'allow' && !mayAllow(pattern, risk);
    return [{ ...name, miss: { why: isTooWide ? 'needs-exact-pattern' : 'outranked' } }];
  });
}

function decideAmong(matched: Matched[], risk: Risk, mode: ApprovalMode): Decision {
  const withValue = (value: RuleValue): Matched[] => matched.filter(({ clause }) => clause.then === value);
  const denials = withValue('deny');
  const deny = denials.find(({ cause }) => !cause.unreadable);
  if (deny) return { permission: 'deny', rule: deny.pattern, cause: deny.cause };
  const asksBy = (by: 'clause' | 'second-person', { pattern, cause }: Matched): Asks => ({
    permission: 'ask',
    rule: pattern,
    reason: { by, pattern, ...cause },
  });
  const [second] = withValue('ask-another');
  if (second) return asksBy('second-person', second);
  // A denial that is in doubt asks.
  const [unbeatable] = [...denials, ...withValue('ask').filter(({ clause }) => !isPlain(clause))];
  if (unbeatable) return asksBy('clause', unbeatable);
  const allows = withValue('allow').filter(({ pattern }) => mayAllow(pattern, risk));
  const asks = withValue('ask').filter((ask) => !allows.some((allow) => beats(allow, ask.pattern)));
  const ask = narrowest(asks);
  if (ask)
    return {
      permission: 'ask',
      rule: ask.pattern,
      reason: { by: 'rules', patterns: asks.map(({ pattern }) => pattern) },
    };
  const allow = narrowest(allows);
  if (allow) return allowed(allow.pattern, allow.approver);
  return BY_MODE[risk][mode] === 'allow'
    ? allowed(`mode ${mode}`)
    : { permission: 'ask', rule: `mode ${mode}`, reason: { by: 'mode', mode } };
}

/** Which rule wins, of those that were tried on a call. `protectedArgument` names a place that no rule opens. */
export function decideByPrecedence(
  tried: Tried[],
  risk: Risk,
  mode: ApprovalMode,
  protectedArgument?: string,
): Decision {
  const matched: Matched[] = [];
  for (const { rule, match } of tried) if (match.matches) matched.push({ ...rule, cause: match.cause });
  const decision = decideAmong(matched, risk, mode);
  if (
    decision.permission === 'deny' ||
    (decision.permission === 'ask' && decision.reason.by === 'second-person')
  )
    return decision;
  if (protectedArgument !== undefined)
    return {
      permission: 'ask',
      rule: 'protected path',
      reason: { by: 'protected', argument: protectedArgument },
    };
  if (decision.permission === 'allow' || (decision.reason.by !== 'mode' && decision.reason.by !== 'rules'))
    return decision;
  // The person may wonder why the rule that they wrote for this did not allow it.
  const nearMisses = nearMissesOf(tried, risk, decision)
    .filter(({ value }) => value === 'allow')
    .slice(0, NAMED_MISSES);
  return nearMisses.length > 0 ? { ...decision, reason: { ...decision.reason, nearMisses } } : decision;
}

export function explanationOf(decision: Decision, tried: Tried[], risk: Risk): Explanation {
  const nearMisses = nearMissesOf(tried, risk, decision);
  const decisive = tried.find(
    ({ rule, match }) =>
      match.matches &&
      labelOf(rule) === decision.rule &&
      !nearMisses.some(({ clause }) => clause === rule.clause),
  )?.rule.clause;
  return { decision, nearMisses, ...(decisive && !isPlain(decisive) && { clause: decisive }) };
}
