import type { Dispatcher } from 'undici';
import { AppContractError, messageOf } from '../sdk/errors.js';

const MAX_REPLY_BYTES = 128 * 1024 * 1024; // several times a 4K PNG in base64
const CONNECT_MS = 15_000;

export interface Submission {
  url: string;
  headers: Record<string, string>;
  body: string | Buffer;
  signal: AbortSignal;
}

export interface ProviderReply {
  status: number;
  /** The body as JSON, or else its text. */
  body: unknown;
}

export function providerRefusal(reason: string, retryable = false): AppContractError {
  const message = `The image provider refused: ${reason.slice(0, 1000)}`;
  return new AppContractError('PROVIDER_ERROR', message, { disposition: 'provider_reported', retryable });
}

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * Sends a paid request exactly once: on a connection of its own, with no retry, no redirect and no
 * timeout but the caller's. Throws a plain error where the outcome is unknown.
 */
export async function submit({ url, headers, body, signal }: Submission): Promise<ProviderReply> {
  const { EnvHttpProxyAgent } = await import('undici');
  const { origin, pathname, search, hostname } = new URL(url);
  const isLocal = /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  const agent: Dispatcher = new EnvHttpProxyAgent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connectTimeout: CONNECT_MS,
    maxResponseSize: MAX_REPLY_BYTES,
    ...(isLocal && { noProxy: '*' }),
  });
  let connected = false;
  // undici starts a request only once it has a connection for it.
  const noticeConnection: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
    dispatch(options, {
      onRequestStart(controller, context) {
        connected = true;
        handler.onRequestStart?.(controller, context);
      },
      onResponseStart: handler.onResponseStart?.bind(handler),
      onResponseData: handler.onResponseData?.bind(handler),
      onResponseEnd: handler.onResponseEnd?.bind(handler),
      onResponseError: handler.onResponseError?.bind(handler),
    });
  try {
    const request = {
      origin,
      path: pathname + search,
      method: 'POST',
      headers,
      body,
      signal,
      idempotent: false,
    };
    const response = await agent.compose(noticeConnection).request(request);
    const reply = { status: response.statusCode, body: parseBody(await response.body.text()) };
    if (reply.status >= 500 || reply.status === 408) throw new Error(`it answered HTTP ${reply.status}`);
    return reply;
  } catch (cause) {
    if (connected)
      throw new Error(
        `The image provider may have taken the request, and may charge for it, but ${messageOf(cause)}`,
        { cause },
      );
    const message = `Could not connect to ${origin}, so nothing was sent: ${messageOf(cause)}. Check images.baseUrl and the network.`;
    throw new AppContractError('PROVIDER_ERROR', message, { retryable: true, cause });
  } finally {
    await agent.destroy();
  }
}
