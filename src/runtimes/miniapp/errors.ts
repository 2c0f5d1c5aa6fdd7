import type { JsonObject, MiniAppAgentError } from '../../sdk/index.js';
import type { Family, WireError } from './protocol.js';

/** A refusal or failure in the terms of the Mini App API. Unless it says otherwise, nothing was dispatched. */
export class MiniAppError extends Error {
  readonly wire: WireError;

  constructor(code: string, message: string, fields: JsonObject = {}) {
    super(message);
    this.wire = { disposition: 'not_dispatched', retryable: false, ...fields, code, message };
  }
}

export const UNKNOWN = { disposition: 'unknown_after_dispatch' };
export const RETRYABLE = { retryable: true };

export const codeFor = (family: Family, problem: string): string => `${family.toUpperCase()}_${problem}`;

export const invalidArguments = (message: string, fields?: JsonObject): MiniAppError =>
  new MiniAppError('INVALID_ARGUMENTS', message, fields);

export const requestCancelled = (fields?: JsonObject): MiniAppError =>
  new MiniAppError('REQUEST_CANCELLED', 'The request was cancelled.', fields);

export const apiOutcomeUnknown = (family: Family, message: string, fields?: JsonObject): MiniAppError =>
  new MiniAppError(codeFor(family, 'OUTCOME_UNKNOWN'), message, { ...fields, ...UNKNOWN });

export const stopping = (family: Family): MiniAppError =>
  new MiniAppError(
    family === 'agent' ? 'AGENT_UNAVAILABLE' : 'SERVICE_RESTARTED',
    'The app is being stopped. Try again once it has restarted.',
    RETRYABLE,
  );

export const busy = (reason: NonNullable<MiniAppAgentError['reason']>, message: string): MiniAppError =>
  new MiniAppError('BUSY', message, { ...RETRYABLE, reason });

/** Stops waiting once the request is cancelled. The work itself goes on. */
export function unlessCancelled<T>(
  signal: AbortSignal,
  work: Promise<T>,
  error = requestCancelled(),
): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(error);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', cancel));
  });
}
