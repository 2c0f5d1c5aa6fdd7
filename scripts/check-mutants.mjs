import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { run } from './run.mjs';

// Shows that the model test can fail: it must, on each copy of the product that lacks one guard.

const SPEND = 'src/host/tasks/spend.ts';
const MUTANTS = {
  'single-use': {
    file: SPEND,
    guard: "task.status !== 'queued' || task.epoch !== seen.epoch || task.revision !== seen.revision",
    instead: '!task',
  },
  // Only what stops a second spend, so that nothing but an effect that happens twice can kill it.
  'second-spend': {
    file: SPEND,
    guard: "task.status !== 'queued' ||",
    instead: "(task.status !== 'queued' && task.status !== 'running') ||",
  },
  cancellation: {
    file: SPEND,
    guard: "task.status !== 'queued' ||",
    instead: "(task.status !== 'queued' && (task.status !== 'cancelled' || task.dispatchedAt !== null)) ||",
  },
  'digest-at-spend': { file: SPEND, guard: 'digest !== task.approvedDigest', instead: '!digest' },
  'digest-at-decision': {
    file: 'src/host/approvals/approvals.ts',
    guard: 'digest !== approvalDigestOf(task)',
    instead: '!digest',
  },
  'ticket-secret': {
    file: 'src/host/approvals/tickets.ts',
    guard: "'ticketHash', '=', sha256(String(ticket))",
    instead: "'ticketHash', 'is not', null",
  },
  'ticket-expiry': {
    file: 'src/host/tasks/transitions.ts',
    guard: '(task.ticketExpiresAt ?? 0) <= now',
    instead: 'false',
  },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MUTANTS);
for (const name of names) {
  assert(
    Object.hasOwn(MUTANTS, name),
    `There is no mutant "${name}". Choose from ${Object.keys(MUTANTS).join(', ')}.`,
  );
  const { file, guard } = MUTANTS[name];
  const places = readFileSync(file, 'utf8').split(guard).length - 1;
  assert(places === 1, `The guard of "${name}" is in ${file} ${places} times, not once. Update the mutant.`);
}

const copy = mkdtempSync(join(tmpdir(), 'gatehouse-mutant-'));
process.on('exit', () => rmSync(copy, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));
for (const path of [
  'src',
  'apps',
  'scripts',
  'test/support',
  'test/model',
  'package.json',
  'tsconfig.json',
  'tsconfig.types.json',
  'vite.console.config.ts',
])
  cpSync(path, join(copy, path), { recursive: true });
symlinkSync(resolve('node_modules'), join(copy, 'node_modules'), 'junction');
writeFileSync(
  join(copy, 'vitest.config.mjs'),
  'export default { test: { server: { deps: { external: [/\\/dist\\//] } } } };',
);

/** Builds the copy, and gives the model test's failure, which it must have exactly if `status` is 1. */
function failureOfModelTest(status) {
  run(process.execPath, ['scripts/build.mjs'], { cwd: copy });
  const vitest = [
    'node_modules/vitest/vitest.mjs',
    'run',
    '--reporter=default',
    '--reporter=json',
    '--outputFile=report.json',
  ];
  run(process.execPath, vitest, { cwd: copy, status });
  const { testResults } = JSON.parse(readFileSync(join(copy, 'report.json'), 'utf8'));
  return testResults[0].assertionResults[0]?.failureMessages[0] ?? testResults[0].message;
}

failureOfModelTest(0);
console.log('The unchanged copy passes.');
for (const name of names) {
  const { file, guard, instead } = MUTANTS[name];
  console.log(`\nWithout the guard "${name}" in ${file}:`);
  const source = readFileSync(file, 'utf8');
  writeFileSync(join(copy, file), source.replace(guard, instead));
  const failure = failureOfModelTest(1);
  assert(
    /Counterexample:.*(The model does not allow|AssertionError)/s.test(failure),
    `The test failed for another reason: ${failure}`,
  );
  console.log(failure.replaceAll(/\n\s+at .*/g, ''));
  writeFileSync(join(copy, file), source);
}
console.log(`\nThe model test killed ${names.length} of ${names.length} mutants.`);
