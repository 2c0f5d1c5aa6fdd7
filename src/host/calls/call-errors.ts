import { AppContractError, messageOf } from '../../sdk/index.js';

export function cannotRecord(): AppContractError {
  const message =
    "Calls cannot be recorded, so none is run. The gateway's log says what is wrong with the store.";
  return new AppContractError('STORE_UNAVAILABLE', message, { retryable: true });
}

export function requestIdInUse(): AppContractError {
  const message =
    'This requestId was used for another call. Use a new one, or send the same capability and parameters from the same project.';
  return new AppContractError('INVALID_PARAMETERS', message, {
    diagnostic: { issues: [{ path: '/requestId', constraint: 'unique' }] },
  });
}

/** `prepare` has no outside effect, whatever its error says. */
export function throwAsNotDispatched(error: unknown): never {
  if (!(error instanceof AppContractError) || error.disposition === 'not_dispatched') throw error;
  throw new AppContractError(error.code, error.message, { ...error, disposition: 'not_dispatched' });
}

export const preparedTooLong = (ms: number): AppContractError =>
  new AppContractError(
    'EXPIRED',
    `The app was still preparing the call after ${ms / 1000} s. Nothing was run.`,
  );

export const payloadHoldsCredential = (): AppContractError =>
  new AppContractError(
    'INVALID_CREDENTIAL',
    'The payload holds a saved credential, and would be stored and shown. The app must read it in run.',
  );

export const replacedMeanwhile = (): AppContractError =>
  new AppContractError(
    'STALE_PLAN',
    'The app changed while this call was prepared, so nothing was run. Ask again.',
  );

export const nobodyToAsk = (): AppContractError =>
  new AppContractError(
    'APPROVAL_REQUIRED',
    'This call needs approval, and there is nobody to ask. Open the console with "gatehouse console".',
  );

export function resultUnreadable(runId: string, cause: unknown): AppContractError {
  const message = `${messageOf(cause)} The call may have run: read it later with gatehouse.task.`;
  return new AppContractError('STORE_UNAVAILABLE', message, {
    disposition: 'unknown_after_dispatch',
    runId,
    cause,
  });
}
