import type { Dispatcher } from 'undici';
import { AppContractError, isLoopback, messageOf } from '../../../sdk/index.js';
import type { Sending } from '../provider.js';
import { imageIn, type ProviderReply, quote, reasonIn } from './answers.js';

const MAX_REPLY_BYTES = 128 * 1024 * 1024; // several times a 4K PNG in base64
const CONNECT_MS = 15_000;

export interface RequestBody {
  type: string;
  content: string | Buffer;
}

export const jsonBody = (value: object): RequestBody => ({
  type: 'application/json',
  content: JSON.stringify(value),
});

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
export async function submit(
  url: string,
  credentials: Record<string, string>,
  { type, content: body }: RequestBody,
  { signal, onSubmitted }: Sending,
): Promise<ProviderReply> {
  const { EnvHttpProxyAgent } = await import('undici');
  const { origin, pathname, search, hostname } = new URL(url);
  const agent: Dispatcher = new EnvHttpProxyAgent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connectTimeout: CONNECT_MS,
    maxResponseSize: MAX_REPLY_BYTES,
    ...(isLoopback(hostname) && { noProxy: '*' }),
  });
  let connected = false;
  // undici starts a request only once it has a connection for it.
  const noticeConnection: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
    dispatch(options, {
      onRequestStart(controller, context) {
        // A request that was aborted while it connected is not written.
        connected = !signal.aborted;
        if (connected) onSubmitted();
        handler.onRequestStart?.(controller, context);
      },
      onResponseStart: handler.onResponseStart?.bind(handler),
      onResponseData: handler.onResponseData?.bind(handler),
      onResponseEnd: handler.onResponseEnd?.bind(handler),
      onResponseError: handler.onResponseError?.bind(handler),
    });
  try {
    const headers = { ...credentials, 'content-type': type };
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
    if (reply.status >= 500 || reply.status === 408)
      throw new Error(`it answered HTTP ${reply.status}: ${quote(reasonIn(reply))}`);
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

/** Sends a request to the image routes that OpenAI defined and MiniMax shares. */
export async function submitToImageRoutes(
  baseUrl: string,
  key: string | undefined,
  body: RequestBody,
  sending: Sending,
): Promise<Buffer> {
  const url = `${baseUrl}/images/${sending.references.length > 0 ? 'edits' : 'generations'}`;
  return imageIn(await submit(url, key ? { authorization: `Bearer ${key}` } : {}, body, sending));
}
