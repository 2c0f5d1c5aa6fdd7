import { join } from 'node:path';
import { AppContractError, codeOf, messageOf } from '../../sdk/errors.js';

export const SQLITE_FILE = 'gatehouse.db';

export interface StorePlace {
  home: string;
  /** Of PostgreSQL. Without it, the store is a SQLite file in the home. */
  url?: string;
}

function adviceOn(problem: string): string {
  if (/retired/.test(problem)) return 'Restart with the config that names that "store".';
  if (/locked/.test(problem)) return 'Another process holds it; resume or end that process.';
  if (/full|ENOSPC/.test(problem)) return 'Free some disk space.';
  if (/malformed|not a database/.test(problem))
    return 'Restore it from a backup, or move it away to start afresh.';
  return 'Check that the folder can be written, then try again.';
}

export function storeProblem({ home, url }: StorePlace, cause: unknown): AppContractError {
  if (cause instanceof AppContractError) return cause;
  const problem = messageOf(cause) || String(codeOf(cause));
  const advice = url
    ? 'Check that it runs, and that "store" is right. Service resumes by itself.'
    : adviceOn(problem);
  const place = url ? 'in PostgreSQL' : join(home, SQLITE_FILE);
  return new AppContractError(
    'STORE_UNAVAILABLE',
    `The store ${place} cannot be used: ${problem}. ${advice}`,
    { retryable: true, cause },
  );
}
