import { AppContractError } from 'gatehouse-mcp';
import { fold } from './names.js';

const MAX_RULES = 500; // each is tried on every entry of the folder

export interface Rule {
  pattern: string;
  effect: 'exclude' | 'include';
}

interface Matcher extends Rule {
  /** A pattern with a `/` starts at the scanned folder; a bare name fits at any depth. */
  anchored: boolean;
  /** For each name in the pattern, the text around its stars. */
  names: string[][];
}

/** Later rules win, and a pattern given again replaces its earlier rule. */
export function addRules(rules: Rule[], exclude: string[] = [], include: string[] = []): Rule[] {
  const added = [
    ...exclude.map((pattern): Rule => ({ pattern, effect: 'exclude' })),
    ...include.map((pattern): Rule => ({ pattern, effect: 'include' })),
  ];
  const all = [...rules.filter((rule) => !added.some(({ pattern }) => pattern === rule.pattern)), ...added];
  if (all.length <= MAX_RULES) return all;
  const message = `A plan is limited to ${MAX_RULES} patterns. Scan again with folders or * in place of single files.`;
  throw new AppContractError('LIMIT_EXCEEDED', message);
}

function compile(rule: Rule): Matcher {
  const names = fold(rule.pattern)
    .split('/')
    .filter((name) => !['', '.', '**'].includes(name));
  const anchored = /\/./.test(rule.pattern) && !rule.pattern.startsWith('**/');
  return { ...rule, anchored, names: names.map((name) => name.split('*')) };
}

// Not a RegExp, in which a pattern of many stars could stall the whole gateway.
function fits(parts: string[], name = ''): boolean {
  const [first = '', ...middle] = parts;
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.slice(at).endsWith(last);
}

function matches({ anchored, names }: Matcher, path: string[]): boolean {
  const start = path.length - names.length;
  if (start < 0 || (anchored && start > 0)) return false;
  return names.every((parts, index) => fits(parts, path[start + index]));
}

function mayMatchBelow({ anchored, names }: Matcher, folder: string[]): boolean {
  return (
    !anchored ||
    (names.length > folder.length && folder.every((name, index) => fits(names[index] ?? [], name)))
  );
}

export interface Verdict {
  /** The index of the rule that decides, or -1. A folder hands it down to what it holds. */
  rule: number;
  excluded: boolean;
  /** An `include` gives this very name, without a star. */
  named: boolean;
  /** A later `include` could match something inside this folder. */
  mayHoldIncluded: boolean;
}

export interface Selection {
  judge(path: string, inherited: number): Verdict;
  /** The patterns that have matched nothing, which are most likely mistyped. */
  unmatched(): string[];
}

export function selectionOf(rules: Rule[]): Selection {
  const matchers = rules.map(compile);
  const unused = new Set(matchers);
  return {
    judge(path, inherited) {
      const names = fold(path).split('/');
      const matched = matchers.filter((matcher) => matches(matcher, names));
      for (const matcher of matched) unused.delete(matcher);
      const last = matched.at(-1);
      const rule = Math.max(inherited, last ? matchers.indexOf(last) : -1);
      const excluded = matchers[rule]?.effect === 'exclude';
      const includes = ({ effect }: Matcher): boolean => effect === 'include';
      return {
        rule,
        excluded,
        named: matched.some((matcher) => includes(matcher) && matcher.names.at(-1)?.length === 1),
        mayHoldIncluded:
          excluded && matchers.slice(rule).some((later) => includes(later) && mayMatchBelow(later, names)),
      };
    },
    unmatched: () => [...unused].map(({ pattern }) => pattern),
  };
}
