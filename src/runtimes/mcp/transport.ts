import {
  type Client,
  type JSONRPCMessage,
  ProtocolError,
  SdkHttpError,
  type Transport,
} from '@modelcontextprotocol/client';

/** Error codes that our transports put in place of an answer that cannot come. No server sends them. */
export const NO_ANSWER = -41_001;
export const OVERSIZED = -41_002;

export function syntheticError(id: string | number, code: number): JSONRPCMessage {
  return {
    jsonrpc: '2.0',
    id,
    error: {
      code,
      message: code === OVERSIZED ? 'answer too large' : 'its answer broke off, or was malformed',
    },
  };
}

export interface ServerTransport extends Transport {
  /** Why the other end is gone or silent, as sentences, if the transport knows. */
  explain?(): string;
  terminateSession?(): Promise<void>;
}

/** Runs the MCP handshake over a transport. `auto` tries protocol 2026-07-28 first. */
type Handshake = (transport: ServerTransport, negotiation: 'legacy' | 'auto') => Promise<Client>;

/** Tries the ways in which a server may be reached, until one handshake succeeds. */
export type Connect = (handshake: Handshake) => Promise<Client>;

/**
 * Tries the older handshake first: many servers hang or die at the newer one's probe, while a server that has
 * only the newer protocol refuses the older one cleanly.
 */
export function legacyFirst(newTransport: () => ServerTransport): Connect {
  return async (handshake) => {
    try {
      return await handshake(newTransport(), 'legacy');
    } catch (error) {
      if (!(error instanceof ProtocolError) && !(error instanceof SdkHttpError && error.status === 400))
        throw error;
      return handshake(newTransport(), 'auto');
    }
  };
}
