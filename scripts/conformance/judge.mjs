import { NOT_APPLICABLE } from './not-applicable.mjs';

const EXCEPTIONS = NOT_APPLICABLE.flatMap(({ checks, endpoint, version }) =>
  Object.entries(checks).flatMap(([scenario, ids]) =>
    [ids].flat().map((id) => ({ scenario, id, endpoint, version })),
  ),
);

const stale = ({ scenario, id }) =>
  `${scenario}/${id} passes or no longer exists. Take it out of not-applicable.mjs.`;

// The suite logs its traffic as INFO, and one scenario says in that way that it checked nothing.
const isVerdict = ({ id, status }) => status !== 'INFO' || id.endsWith('-skipped');

/** `scenarios` maps each scenario that ran against the endpoint to its checks. */
export function judge(version, endpoint, scenarios) {
  const expected = EXCEPTIONS.filter(
    (entry) =>
      (entry.version ?? version) === version &&
      (entry.endpoint ?? endpoint) === endpoint &&
      scenarios.has(entry.scenario),
  );
  const unused = new Set(expected);
  const verdict = { passed: 0, excepted: 0, problems: [] };
  for (const [scenario, checks] of scenarios) {
    if (checks.length === 0) verdict.problems.push(`${scenario} gave no result.`);
    for (const { id, status, errorMessage, description } of checks.filter(isVerdict)) {
      const exception = expected.find((entry) => entry.scenario === scenario && entry.id === id);
      if (status === 'SUCCESS') verdict.passed++;
      else if (exception) {
        verdict.excepted++;
        unused.delete(exception);
      } else verdict.problems.push(`${scenario}/${id}: ${status}: ${errorMessage ?? description}`);
    }
  }
  verdict.problems.push(...[...unused].map(stale));
  return verdict;
}

/** The list may name only scenarios that the suite has. */
export function judgeList(offered) {
  return EXCEPTIONS.filter(({ scenario }) => !offered.includes(scenario)).map(stale);
}
