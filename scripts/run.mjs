import { spawnSync } from 'node:child_process';

const TIMEOUT_MS = 600_000; // a cold install is slow, but a hang must end

/** Runs a program and gives its stdout. Any other exit than `status` throws, with what it printed. */
export function run(command, args, { status = 0, ...options } = {}) {
  const result = spawnSync(command, args, { encoding: 'utf8', timeout: TIMEOUT_MS, ...options });
  if (result.status === status) return result.stdout;
  const ending = result.error?.message ?? `it ended with ${result.signal ?? result.status}`;
  throw new Error(`${[command, ...args].join(' ')}: ${ending}\n${result.stdout ?? ''}${result.stderr ?? ''}`);
}

/** Runs the npm that started this script: on Windows, `npm` by name needs a shell. */
export function npm(args, options) {
  const { npm_execpath } = process.env;
  if (!npm_execpath) throw new Error('Start this script with `npm run`.');
  return run(process.execPath, [npm_execpath, ...args], options);
}
