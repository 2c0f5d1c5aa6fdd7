import {
  type AuthProvider,
  type FetchLike,
  isJSONRPCRequest,
  type JSONRPCMessage,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { patientFetch } from '../../platform/index.js';
import type { RemoteServer } from '../../sdk/index.js';
import { isTimeout, neverConnected } from './failures.js';
import { withMessageReader } from './http-messages.js';
import { type Connect, legacyFirst, NO_ANSWER, type ServerTransport, syntheticError } from './transport.js';

/** The SDK leaves a request whose stream ended to its timeout. The client ignores this error once it has the answer. */
class StreamableTransport extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    const onRequestStreamEnd = (): void => this.onmessage?.(syntheticError(message.id, NO_ANSWER));
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The SDK would reopen a broken event stream, but that is a new session, in which no answer can come. */
class SseTransport extends SSEClientTransport {
  override async start(): Promise<void> {
    await super.start();
    const report = this.onerror;
    this.onerror = (error) => (error instanceof SseError ? this.close() : report?.(error));
  }
}

const isNotHere = (error: unknown): boolean =>
  error instanceof SdkHttpError && [400, 404, 405].includes(error.status);

/** The requests that were redirected once, known by their headers, which the SDK keeps across a redirect. */
const redirected = new WeakSet<object>();

const fetchAnswer: FetchLike = async (url, init) => {
  const response = await patientFetch(url, init);
  const { status } = response;
  if (![202, 307, 308].includes(status) || !isJSONRPCRequest(JSON.parse(String(init?.body ?? null))))
    return response;
  // One redirect is common, as from "/mcp" to "/mcp/". Each further one would send the call again.
  const request = init?.headers ?? {};
  if (status !== 202 && !redirected.has(request)) return redirected.add(request) && response;
  await response.body?.cancel();
  throw new Error(
    status === 202
      ? 'it accepted the request, and gave no answer'
      : 'it redirected the request twice. Put its final address in its entry',
  );
};

interface Login {
  authProvider: AuthProvider;
  onResponse(response: Response): Promise<void>;
}

function transportsOf(
  { url, headers }: Pick<RemoteServer, 'url' | 'headers'>,
  login?: Login,
): Record<'streamable' | 'older', () => ServerTransport> {
  const options = { requestInit: { headers }, authProvider: login?.authProvider };
  const watched =
    (fetch: FetchLike): FetchLike =>
    async (...request) => {
      const response = await fetch(...request);
      await login?.onResponse(response);
      return response;
    };
  return {
    streamable: () =>
      withMessageReader(
        watched(fetchAnswer),
        (fetch) => new StreamableTransport(new URL(url), { ...options, fetch }),
      ),
    older: () =>
      withMessageReader(
        watched(patientFetch),
        (fetch) => new SseTransport(new URL(url), { ...options, fetch }),
      ),
  };
}

export function connectHttp(server: RemoteServer, login?: Login): Connect {
  const { streamable, older } = transportsOf(server, login);
  return async (handshake) => {
    if (server.sse) return handshake(older(), 'legacy');
    try {
      return await handshake(streamable(), 'auto').catch((error) => {
        // Older servers answer the newer protocol's probe in every way, some with 500 or 401.
        if (neverConnected(error) || isTimeout(error)) throw error;
        return handshake(streamable(), 'legacy').catch((second) =>
          // A server that has only the newer protocol refuses the older one, which says nothing of what is wrong.
          Promise.reject(second instanceof ProtocolError || isNotHere(second) ? error : second),
        );
      });
    } catch (error) {
      if (!isNotHere(error)) throw error;
      return handshake(older(), 'legacy').catch(() => Promise.reject(error));
    }
  };
}

/** For an endpoint that was most likely written without an SDK. */
export function connectHandWritten(endpoint: Pick<RemoteServer, 'url' | 'headers'>): Connect {
  return legacyFirst(transportsOf(endpoint).streamable);
}
