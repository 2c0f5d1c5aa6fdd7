import { AppContractError } from 'gatehouse-mcp';

// These tell of one file. Any other, such as EMFILE or EIO, tells of the machine and must not pass for a skip.
const UNREADABLE = new Set([
  'EACCES',
  'EPERM',
  'EBUSY',
  'ENOENT',
  'ENOTDIR',
  'EISDIR',
  'ELOOP',
  'ENXIO',
  'ENAMETOOLONG',
]);

export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'errno' in error && 'code' in error ? String(error.code) : undefined;
}

/** For `catch`: a path that is gone or closed to us gives `undefined`. */
export function unlessUnreadable(error: unknown): undefined {
  if (UNREADABLE.has(systemCode(error) ?? '')) return undefined;
  throw error;
}

export function stalePlan(cause: string, next: string): AppContractError {
  return new AppContractError('STALE_PLAN', `${cause} ${next}`);
}

export function sourceChanged(path: string): AppContractError {
  return stalePlan(
    `${JSON.stringify(path)} changed, moved or became unreadable after the scan, so nothing was delivered.`,
    'Call update to read the folder again, then ask for delivery.',
  );
}
