import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { onTestFinished } from 'vitest';
import { start } from './processes.js';
import { CLI } from './sandbox.js';

export const canLimitFiles = spawnSync('prlimit', ['--version']).status === 0;

export const storeFile = (box) => join(box.home, 'gatehouse.db');

/** No file of that process takes another byte, as on a full disk. Gives the way to make room. */
export function fillDisk({ pid }) {
  const limit = (bytes) => execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`]);
  limit(0);
  return () => limit('unlimited');
}

export const runOnFullDisk = ({ env, dir }, ...args) =>
  start('prlimit', ['--fsize=0:', process.execPath, CLI, ...args], { env, cwd: dir }).exited;

/** Takes the write lock. Gives the way to let go. */
export function holdLock(box) {
  const db = new DatabaseSync(storeFile(box), { timeout: 5000 });
  db.exec('begin immediate');
  const release = () => void (db.isOpen && db.close());
  onTestFinished(release);
  return release;
}
