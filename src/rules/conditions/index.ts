import { asList, type Condition } from '../schema.js';
import type { Matcher } from '../situation.js';

type Spec = Exclude<Condition, 'any'>;
export type ConditionName = keyof Spec;

/** Each condition, with its library, is loaded only if a rule uses it. */
const CONDITIONS: Record<
  ConditionName,
  () => Promise<{ create(specs: never[]): Matcher | Promise<Matcher> }>
> = {
  equals: () => import('./equals.js'),
  inside: () => import('./inside.js'),
  glob: () => import('./glob.js'),
  host: () => import('./host.js'),
  domain: () => import('./domain.js'),
  runs: () => import('./runs.js'),
  statement: () => import('./statement.js'),
};

export async function createMatcher(name: ConditionName, spec: Spec[ConditionName]): Promise<Matcher> {
  return (await CONDITIONS[name]()).create(asList(spec) as never[]);
}

/** The domains of a list of mail addresses, if it can be read in only one way. */
export const domainsOf = async (text: string): Promise<string[] | undefined> =>
  (await import('./domain.js')).strictDomainsOf(text);
