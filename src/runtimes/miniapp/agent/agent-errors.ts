import { apiOutcomeUnknown, MiniAppError } from '../errors.js';

export const unavailable = (message: string, retryable = true): MiniAppError =>
  new MiniAppError('AGENT_UNAVAILABLE', message, { retryable });

export const sessionNotFound = (cause = 'This app has no conversation with that id.'): MiniAppError =>
  new MiniAppError('SESSION_NOT_FOUND', `${cause} Run without a sessionId to start a new one.`);

export const requestNotFound = (): MiniAppError =>
  new MiniAppError(
    'REQUEST_NOT_FOUND',
    'No such request waits in that conversation. It may be settled or withdrawn.',
  );

export const mayHaveRun = (cause: string, sessionId: string): MiniAppError =>
  apiOutcomeUnknown(
    'agent',
    `${cause} It may have acted on the text, so check its work before you send that again.`,
    { sessionId },
  );
