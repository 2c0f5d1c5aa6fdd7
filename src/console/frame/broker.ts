import {
  AppContractError,
  type AppSdkFailure,
  messageOf,
  type PageOutcome,
  type PageRequest,
  type PageResponse,
} from '../../sdk/index.js';
import { path, send } from '../state/index.js';

// A browser allows six connections to an origin, and the console needs some of them to stay usable.
const MAX_SENDING = 3;
const MAX_WAITING = 64;

const BUSY: AppSdkFailure = {
  code: 'TOO_MANY_REQUESTS',
  message: 'Too many requests are under way. Wait for an answer, and try again.',
  retryable: true,
  action: 'none',
};

interface Framed {
  appId: string;
  edition: string;
  /** The app was changed or removed since the frame was opened. */
  onStale(): void;
}

function isRequest(data: Partial<PageRequest> | null | undefined): data is PageRequest {
  return data?.gatehouse === 'request' && typeof data.id === 'string' && typeof data.method === 'string';
}

function failureOf(error: unknown, method: string): AppSdkFailure {
  const failure = { message: messageOf(error), retryable: false, action: 'none' } as const;
  // A message can hold what JSON cannot.
  if (error instanceof TypeError) return { ...failure, code: 'INVALID_PARAMETERS' };
  if (error instanceof AppContractError && error.code !== 'OFFLINE') return { ...failure, code: error.code };
  return method === 'invoke'
    ? { ...failure, code: 'OUTCOME_UNKNOWN', action: 'query-task' }
    : { ...failure, code: 'OFFLINE', retryable: true };
}

/**
 * Carries one frame's requests to the gateway, as those of the app that the frame was opened for.
 * Of a message it takes only the method and its parameters. Returns a function that stops it.
 */
export function brokerFor(frame: HTMLIFrameElement, { appId, edition, onStale }: Framed): () => void {
  const waiting: PageRequest[] = [];
  let sending = 0;

  function respond(id: string, outcome: PageOutcome): void {
    const response: PageResponse = { gatehouse: 'response', id, ...outcome };
    frame.contentWindow?.postMessage(response, '*'); // an opaque origin has no name
  }

  async function sendNext(): Promise<void> {
    const request = sending < MAX_SENDING && waiting.shift();
    if (!request) return;
    const { id, method, params } = request;
    sending += 1;
    const outcome = await send<PageOutcome>('POST', path`/apps/${appId}/frame/requests`, {
      edition,
      method,
      params,
    }).catch((error) => ({ error: failureOf(error, method) }));
    sending -= 1;
    respond(id, outcome);
    if ('error' in outcome && outcome.error.action === 'reload') onStale();
    sendNext();
  }

  function onMessage({ source, data }: MessageEvent): void {
    if (!source || source !== frame.contentWindow || !isRequest(data)) return;
    if (waiting.length >= MAX_WAITING) respond(data.id, { error: BUSY });
    else waiting.push(data);
    sendNext();
  }

  addEventListener('message', onMessage);
  return () => {
    removeEventListener('message', onMessage);
    waiting.length = 0;
  };
}
