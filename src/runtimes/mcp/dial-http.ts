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
import { type Dial, inPlaceOfAnswer, NO_ANSWER, olderFirst, type Wire } from './wire.js';

/** The SDK leaves a request whose stream ended to its timeout. The client ignores this error once it has the answer. */
class StreamableWire extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    const onRequestStreamEnd = (): void => this.onmessage?.(inPlaceOfAnswer(message.id, NO_ANSWER));
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The SDK would reopen a broken event stream, but that is a new session, in which no answer can come. */
class SseWire extends SSEClientTransport {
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

function streamableWire(url: string, options: StreamableHTTPClientTransportOptions): Wire {
  return withExactNumbers(fetchAnswer, (fetch) => new StreamableWire(new URL(url), { ...options, fetch }));
}

export function dialHttp({ url, headers, sse }: RemoteServer, authProvider?: AuthProvider): Dial {
  const options = { requestInit: { headers }, authProvider };
  const older = (): Wire =>
    withExactNumbers(patientFetch, (fetch) => new SseWire(new URL(url), { ...options, fetch }));
  return async (handshake) => {
    if (sse) return handshake(older(), 'legacy');
    try {
      return await handshake(streamableWire(url, options), 'auto');
    } catch (error) {
      if (!(error instanceof SdkHttpError) || ![400, 404, 405].includes(error.status)) throw error;
      return handshake(older(), 'legacy').catch(() => Promise.reject(error));
    }
  };
}

/** For an endpoint that was most likely written without an SDK. */
export function dialHandWritten({ url, headers }: Pick<RemoteServer, 'url' | 'headers'>): Dial {
  return olderFirst(() => streamableWire(url, { requestInit: { headers } }));
}
