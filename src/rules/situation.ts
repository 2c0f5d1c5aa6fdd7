import type { JsonObject, JsonValue } from '../sdk/index.js';
import type { ArgumentReader } from './arguments.js';
import type { PathReader } from './path-reader.js';

/** A capability that was run in the account lately. */
export interface RecentRun {
  appId: string;
  capabilityId: string;
  at: string;
}

/** All that a clause is matched against. */
export interface Situation {
  payload: JsonObject;
  arguments: ArgumentReader;
  project?: string;
  paths: PathReader;
  /** The newest first. */
  recentRuns: RecentRun[];
}

/** `unreadable`: the value could be read in more than one way, or not at all. */
export type Reading = 'yes' | 'no' | 'unreadable';

/** One condition with its values. An `allow` reads a value strictly, and a restriction in every way that it could be meant. */
export interface Matcher {
  allows(value: JsonValue, situation: Situation): Reading;
  restricts(value: JsonValue, situation: Situation): Reading;
}

export const yesIf = (matches: boolean, otherwise: Reading = 'no'): Reading => (matches ? 'yes' : otherwise);

/** For a condition that reads only text. */
export function textMatcher(
  allows: (text: string, situation: Situation) => Reading,
  restricts: (text: string, situation: Situation) => Reading,
): Matcher {
  return {
    allows: (value, situation) => (typeof value === 'string' ? allows(value, situation) : 'unreadable'),
    restricts(value, situation) {
      if (value === null) return 'no'; // as clients send an optional argument that they leave out
      return typeof value === 'string' ? restricts(value, situation) : 'unreadable';
    },
  };
}

/** Many clauses read the same value one after another, so it is parsed once. */
export function rememberLast<T>(parse: (text: string) => T): (text: string) => T {
  let last: { text: string; parsed: T } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, parsed: parse(text) };
    return last.parsed;
  };
}
