import {
  type AuthProvider,
  type FetchLike,
  isJSONRPCRequest,
  type JSONRPCMessage,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { patientFetch } from '../../platform/index.js';
import type { RemoteServer } from '../../sdk/index.js';
import { withExactNumbers } from './numbers.js';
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

/** A request that is merely "accepted" would never be answered. */
const fetchAnswer: FetchLike = async (url, init) => {
  const response = await patientFetch(url, init);
  if (response.status !== 202 || !isJSONRPCRequest(JSON.parse(String(init?.body ?? null)))) return response;
  await response.body?.cancel();
  throw new Error('it accepted the request, and gave no answer');
};

function streamableTransport(url: string, options: StreamableHTTPClientTransportOptions): ServerTransport {
  return withExactNumbers(
    fetchAnswer,
    (fetch) => new StreamableTransport(new URL(url), { ...options, fetch }),
  );
}

export function connectHttp({ url, headers, sse }: RemoteServer, authProvider?: AuthProvider): Connect {
  const options = { requestInit: { headers }, authProvider };
  const older = (): ServerTransport =>
    withExactNumbers(patientFetch, (fetch) => new SseTransport(new URL(url), { ...options, fetch }));
  return async (handshake) => {
    if (sse) return handshake(older(), 'legacy');
    try {
      return await handshake(streamableTransport(url, options), 'auto');
    } catch (error) {
      if (!(error instanceof SdkHttpError) || ![400, 404, 405].includes(error.status)) throw error;
      return handshake(older(), 'legacy').catch(() => Promise.reject(error));
    }
  };
}

/** For an endpoint that was most likely written without an SDK. */
export function connectHandWritten({ url, headers }: Pick<RemoteServer, 'url' | 'headers'>): Connect {
  return legacyFirst(() => streamableTransport(url, { requestInit: { headers } }));
}
