import { AppContractError, type Disposition } from '../sdk/errors.js';

/** The account that a piece of work began in. */
export interface Session {
  readonly scope: string;
  changed(): boolean;
}

export type ScopeSource = () => string | null | undefined;

export function beginSession(currentScope: ScopeSource): Session {
  const scope = currentScope();
  if (!scope || !/^[0-9a-f]{64}$/.test(scope)) {
    const message = 'No account is signed in: the scope must be 64 lower-case hex digits. Sign in first.';
    throw new AppContractError('LOGIN_REQUIRED', message);
  }
  return { scope, changed: () => currentScope() !== scope };
}

export function assertSameAccount(
  session: Session,
  disposition: Disposition = 'not_dispatched',
  runId?: string,
): void {
  if (!session.changed()) return;
  const message =
    disposition === 'not_dispatched'
      ? 'The account changed, and nothing was run. Ask again in the account that you mean.'
      : 'The account changed while the call ran. It may have had its effect: check in the earlier account, and do not simply repeat it.';
  throw new AppContractError('SESSION_CHANGED', message, { disposition, runId });
}
