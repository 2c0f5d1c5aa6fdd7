// The first process in the new network namespace, where even loopback starts down.
import { spawnSync } from 'node:child_process';
import { run } from '../run.mjs';

const VITEST = [
  'node_modules/vitest/vitest.mjs',
  'run',
  '--config',
  'test/integration/clients/vitest.config.ts',
];

run('ip', ['link', 'set', 'lo', 'up']);
process.exitCode =
  spawnSync(process.execPath, [...VITEST, ...process.argv.slice(2)], { stdio: 'inherit' }).status ?? 1;
