import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MUTANTS } from './mutants/guards.mjs';
import { run } from './run.mjs';

// Shows that the tests of the promise can fail: for each guard that is taken out, a named test must.

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'scripts/mutants/vitest.config.mjs'];
/** A crash, a timeout or a mutant that does not load would prove nothing. */
const BROKEN_PROMISE = /The model does not allow|AssertionError|promise resolved .* instead of rejecting/s;

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MUTANTS);
for (const name of names) {
  assert(
    Object.hasOwn(MUTANTS, name),
    `There is no mutant "${name}". Choose from ${Object.keys(MUTANTS).join(', ')}.`,
  );
  const { file, edits } = MUTANTS[name];
  for (const guard of Object.keys(edits)) {
    const places = readFileSync(file, 'utf8').split(guard).length - 1;
    assert(
      places === 1,
      `\`${guard}\` is in ${file} ${places} times, not once. Update the mutant "${name}".`,
    );
  }
}

const folder = mkdtempSync(join(tmpdir(), 'gatehouse-mutants-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

/** Gives the results of some tests. They must pass without a mutant, and fail with one. */
function resultsOf(filters, mutant) {
  const report = join(folder, 'report.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile=${report}`];
  const env = { ...process.env, MUTANT: mutant };
  run(process.execPath, [...VITEST, ...reporters, ...filters], { env, status: mutant ? 1 : 0 });
  const { testResults } = JSON.parse(readFileSync(report, 'utf8'));
  return testResults.flatMap(({ assertionResults }) => assertionResults);
}

resultsOf(names.map((name) => MUTANTS[name].killedBy.file));
console.log('The tests pass with every guard in place.');
for (const name of names) {
  const { killedBy } = MUTANTS[name];
  process.stdout.write(`Without "${name}": `);
  const failed = resultsOf([killedBy.file, '-t', killedBy.name], name).find(
    ({ status }) => status === 'failed',
  );
  assert.match(String(failed?.failureMessages), BROKEN_PROMISE);
  console.log(`"${failed.title}" fails.`);
}
console.log(`All ${names.length} mutants were killed.`);
