import type { JsonValue } from '../sdk/index.js';
import { findUnnamed } from './arguments.js';
import { type ConditionName, createMatcher } from './conditions/index.js';
import { folderOf, isUnder } from './folders.js';
import { matches } from './patterns.js';
import { asList, type Clause, EVERY_STRING } from './schema.js';
import type { Matcher, Reading, RecentRun, Situation } from './situation.js';

/** Why a clause does not apply to a call. */
export type Miss =
  | { why: 'project' | 'after' }
  | { why: 'unnamed' | 'absent'; argument: string }
  | { why: 'differs' | 'unreadable'; argument: string; condition: ConditionName };

/** What made a restriction apply. `unreadable` says that it only may: that argument could not be read. */
export interface Cause {
  argument?: string;
  unreadable?: true;
  after?: RecentRun;
}

export type Match = { matches: true; cause: Cause } | { matches: false; miss: Miss };
export type ClauseMatcher = (situation: Situation) => Match;

type Tests = { argument: string; matchers: [ConditionName, Matcher][] }[];

const LONE_PATH = /^(?=[.~]|.*[/\\])\S*$/;

const missed = (miss: Miss): Match => ({ matches: false, miss });

const asCommand = (words: JsonValue[]): string => words.filter((word) => typeof word === 'string').join(' ');

/** Every argument is named, and every element of each passes every condition. */
function matchAllow(tests: Tests, named: string[], situation: Situation): Match {
  for (const { argument, matchers } of tests) {
    if (matchers.length === 0) continue; // "any"
    const { values, isAbsent, isBlocked } = situation.arguments.find(argument, { anyCase: false });
    if (isAbsent || isBlocked) return missed({ why: 'absent', argument });
    for (const [condition, matcher] of matchers) {
      for (const value of values) {
        const reading = matcher.allows(value, situation);
        if (reading !== 'yes')
          return missed({ why: reading === 'no' ? 'differs' : 'unreadable', argument, condition });
      }
    }
  }
  const unnamed = findUnnamed(situation.payload, named);
  return unnamed === undefined ? { matches: true, cause: {} } : missed({ why: 'unnamed', argument: unnamed });
}

/** A value is restricted if every condition says so, and in doubt if none of them rules it out. */
function readAll(matchers: Tests[number]['matchers'], value: JsonValue, situation: Situation): Reading {
  let all: Reading = 'yes';
  for (const [, matcher] of matchers) {
    const reading = matcher.restricts(value, situation);
    if (reading === 'no') return reading;
    if (reading === 'unreadable') all = reading;
  }
  return all;
}

/** For each named argument, some element passes its conditions, or cannot be read. */
function matchRestriction(tests: Tests, situation: Situation): Match {
  let cause: Cause = {};
  for (const { argument, matchers } of tests) {
    const condition = matchers[0]?.[0];
    if (condition === undefined) continue; // "any"
    if (argument === EVERY_STRING) {
      // A sentence or a piece of code that a call writes, such as `item.key`, is no path, although it may end like one.
      const wantsPath = condition === 'glob' || condition === 'inside';
      const holder = situation.arguments.strings.find(
        ({ text, kind }) =>
          !(wantsPath && kind === 'prose' && !LONE_PATH.test(text)) &&
          readAll(matchers, text, situation) === 'yes',
      );
      if (!holder) return missed({ why: 'differs', argument, condition });
      cause = { argument: holder.argument, ...cause };
      continue;
    }
    const { values, isBlocked } = situation.arguments.find(argument, { anyCase: true });
    const readings = values.map((value) => readAll(matchers, value, situation));
    // A command may come as the list of its words.
    if (values.length > 1 && matchers.some(([name]) => name === 'runs'))
      readings.push(readAll(matchers, asCommand(values), situation));
    if (readings.includes('yes')) cause = { argument, ...cause };
    else if (isBlocked || readings.includes('unreadable')) cause = { argument, unreadable: true };
    else
      return missed(
        values.length > 0 ? { why: 'differs', argument, condition } : { why: 'absent', argument },
      );
  }
  return { matches: true, cause };
}

export function appliesInProject({ project: folders, then }: Clause, project: string | undefined): boolean {
  if (folders === undefined) return true;
  const own = project === undefined ? undefined : folderOf(project);
  return asList(folders).some((text) => {
    const folder = folderOf(text);
    if (!own || !folder) return false;
    if (then === 'allow') return isUnder(folder.real, own.real);
    return folder.folded.some((one) => own.folded.some((place) => isUnder(one, place)));
  });
}

/** Loads the conditions that a clause uses. The matcher that it gives needs nothing more. */
export async function compileClause(clause: Clause): Promise<ClauseMatcher> {
  const { when, after, then } = clause;
  const tests: Tests = [];
  for (const [argument, condition] of Object.entries(when ?? {})) {
    const specs = Object.entries(condition === 'any' ? {} : condition) as [ConditionName, never][];
    const matchers = specs.map(
      async ([name, spec]): Promise<[ConditionName, Matcher]> => [name, await createMatcher(name, spec)],
    );
    tests.push({ argument, matchers: await Promise.all(matchers) });
  }
  const named = tests.map(({ argument }) => argument);
  const patterns = asList(after);
  return (situation) => {
    if (!appliesInProject(clause, situation.project)) return missed({ why: 'project' });
    const run =
      after &&
      situation.recentRuns.find(({ appId, capabilityId }) =>
        patterns.some((pattern) => matches(pattern, `${appId}/${capabilityId}`)),
      );
    if (after && !run) return missed({ why: 'after' });
    const match =
      when && then === 'allow' ? matchAllow(tests, named, situation) : matchRestriction(tests, situation);
    return run && match.matches ? { matches: true, cause: { ...match.cause, after: run } } : match;
  };
}
