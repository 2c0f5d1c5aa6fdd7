import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { Secrets } from '../../../platform/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';

/** All that a login leaves behind. */
export interface LoginRecord {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** The slot names the origin, so a login goes only to the server that it was saved for. */
const slotOf = (serverUrl: string): string => `oauth ${new URL(serverUrl).origin}`;

function hide({ client, tokens }: LoginRecord, secrets: Secrets): void {
  for (const secret of [client?.client_secret, tokens?.access_token, tokens?.refresh_token])
    secrets.addCredential(secret);
}

export async function readLogin(
  storage: AppStorage,
  serverUrl: string,
  secrets: Secrets,
): Promise<LoginRecord | undefined> {
  const text = await storage.secret(slotOf(serverUrl));
  const record: LoginRecord | undefined = text === undefined ? undefined : JSON.parse(text);
  if (record) hide(record, secrets);
  return record;
}

export function saveLogin(
  storage: AppStorage,
  serverUrl: string,
  record: LoginRecord,
  secrets: Secrets,
): Promise<void> {
  hide(record, secrets);
  return storage.saveSecret(slotOf(serverUrl), JSON.stringify(record));
}

/** Lets the SDK's flow read and write a record in memory. */
export function providerOver(
  record: LoginRecord,
  redirectToAuthorization: (url: URL) => void,
  state?: string,
): OAuthClientProvider {
  let verifier = '';
  return {
    redirectUrl: record.redirectUrl,
    clientMetadata: {
      client_name: 'Gatehouse',
      redirect_uris: [record.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: {}, // it would print the server's words, unredacted
    ...(state && { state: () => state }),
    clientInformation: () => record.client,
    saveClientInformation: (client) => void Object.assign(record, { client }),
    tokens: () => record.tokens,
    saveTokens: (tokens) => void Object.assign(record, { tokens }),
    discoveryState: () => record.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(record, { discovery }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    redirectToAuthorization,
  };
}
