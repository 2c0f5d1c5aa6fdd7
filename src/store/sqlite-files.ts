import { type BigIntStats, closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { LOG_WITHOUT_FILE, MOVED } from './problem.js';

const statOf = (path: string): BigIntStats | undefined =>
  statSync(path, { bigint: true, throwIfNoEntry: false });

export function createIfNew(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // SQLite would delete the log. The log is looked at first, since a new store's file is written before it.
  if (statOf(`${file}-wal`)?.size && !statOf(file)?.size) throw new Error(LOG_WITHOUT_FILE);
  // SQLite would make it readable to all. Only a new file is opened: closing one drops the process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
}

/** SQLite goes on writing to a deleted file, which no other process sees. Gives a check that throws instead. */
export function pinFiles(file: string): () => void {
  const identify = (): string => ['', '-wal', '-shm'].map((suffix) => statOf(file + suffix)?.ino).join();
  const opened = identify();
  return () => {
    if (identify() !== opened) throw new Error(MOVED);
  };
}
