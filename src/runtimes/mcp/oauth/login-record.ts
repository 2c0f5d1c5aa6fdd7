import {
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { Secrets } from '../../../platform/index.js';
import { isJsonObject } from '../../../sdk/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';

const MAX_SCOPES = 50;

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

const scopesNote = (serverUrl: string): string => `scopes ${new URL(serverUrl).origin}`;

/** The scopes that the server has said a login lacks. The next login asks for them too. */
export async function wantedScopes(storage: AppStorage, serverUrl: string): Promise<string[]> {
  const note = await storage.note(scopesNote(serverUrl));
  return isJsonObject(note) && Array.isArray(note.scopes) ? note.scopes.map(String) : [];
}

/** Watches a server's answers for one that wants a further scope. */
export const noteWantedScopes =
  (storage: AppStorage, serverUrl: string) =>
  async (response: Response): Promise<void> => {
    const { error, scope } = response.status === 403 ? extractWWWAuthenticateParams(response) : {};
    if (error !== 'insufficient_scope' || !scope) return;
    const scopes = new Set([...(await wantedScopes(storage, serverUrl)), ...scope.split(' ')]);
    await storage.saveNote(scopesNote(serverUrl), { scopes: [...scopes].slice(-MAX_SCOPES) });
  };
