import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isSpecType,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { briskFetch, type Secrets } from '../../../platform/index.js';
import { AppContractError, messageOf, type OAuthSettings, type RemoteServer } from '../../../sdk/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';
import { reasonOf } from '../failures.js';
import { type LoginRecord, providerOver, readLogin, saveLogin, wantedScopes } from './login-record.js';

interface LoginOptions {
  server: RemoteServer;
  oauth: OAuthSettings;
  storage: AppStorage;
  secrets: Secrets;
  /** Sends the person to `url`. It may resolve with the address that they were sent back to, if they paste it. */
  visit(url: URL): Promise<string>;
}

const REGISTER_BY_HAND =
  'Register a client with the service, and put its id in "oauth.clientId" of the entry. If the service takes a client ID metadata document, "oauth.clientMetadataUrl" works too.';

const refuse = (message: string): AppContractError => new AppContractError('LOGIN_REQUIRED', message);

/** The server's refusal says where its metadata is, and which scope it wants. */
async function challengeOf({
  url,
  headers,
  sse,
}: RemoteServer): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const ping = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }) };
  const types = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const response = await briskFetch(url, {
    ...(!sse && ping),
    headers: { ...headers, ...types },
    redirect: 'manual',
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Takes the authorization server from the entry, in place of the one that the MCP server names. */
async function discoveryAt(metadataUrl: string): Promise<OAuthDiscoveryState> {
  const response = await briskFetch(metadataUrl);
  const metadata: unknown = await response.json().catch(() => undefined);
  if (!response.ok || !isSpecType.OAuthMetadata(metadata))
    throw refuse(
      `"oauth.authServerMetadataUrl" leads to no metadata of an authorization server (HTTP ${response.status}). Correct it, or take it out.`,
    );
  return { authorizationServerUrl: metadata.issuer, authorizationServerMetadata: metadata };
}

/** A login that was refused for want of a scope is made anew with what it had, and that scope. */
async function withWantedScopes(
  challenged: string | undefined,
  { server, storage, secrets }: Pick<LoginOptions, 'server' | 'storage' | 'secrets'>,
): Promise<string | undefined> {
  const wanted = await wantedScopes(storage, server.url);
  if (wanted.length === 0) return challenged;
  const { tokens, discovery } = (await readLogin(storage, server.url, secrets).catch(() => undefined)) ?? {};
  const held = tokens?.scope ?? discovery?.resourceMetadata?.scopes_supported?.join(' ');
  return computeScopeUnion(challenged, held, ...wanted);
}

function readRedirect(address: string, state: string): { authorizationCode: string; iss?: string } {
  const answer = new URLSearchParams(
    address
      .trim()
      .replace(/^[^?]*\?/, '')
      .replace(/#.*/, ''),
  );
  if (answer.get('state') !== state)
    throw refuse('That address is not the answer to this login. Run it again, and paste the whole address.');
  const authorizationCode = answer.get('code');
  if (authorizationCode) return { authorizationCode, iss: answer.get('iss') ?? undefined };
  throw refuse(`The login was refused: ${answer.get('error_description') ?? answer.get('error')}.`);
}

/** The authorization code flow with PKCE. The redirect comes to a loopback port, or is pasted. */
export async function logIn({ server, oauth, storage, secrets, visit }: LoginOptions): Promise<void> {
  await storage.checkSecrets();
  const state = randomUUID();
  const listener = createServer();
  const redirected = new Promise<string>((resolve) => {
    listener.on('request', ({ url = '' }, response) => {
      const isOurs = new URLSearchParams(url.split('?')[1]).get('state') === state;
      response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain' });
      response.end(
        isOurs ? 'You can close this page and go back to the terminal.' : '',
        () => isOurs && resolve(url),
      );
    });
  });
  try {
    await once(listener.listen(oauth.callbackPort ?? 0, '127.0.0.1'), 'listening');
    // A client that was registered by hand, for Claude, has "localhost" in its redirect.
    const redirectUrl = `http://${oauth.callbackPort ? 'localhost' : '127.0.0.1'}:${(listener.address() as AddressInfo).port}/callback`;
    const client = oauth.clientId
      ? { client_id: oauth.clientId, client_secret: oauth.clientSecret }
      : undefined;
    const discovery = oauth.authServerMetadataUrl
      ? await discoveryAt(oauth.authServerMetadataUrl)
      : undefined;
    const record: LoginRecord = { redirectUrl, client, discovery };
    let page = new URL('about:blank');
    const openPage = (url: URL): void => {
      page = url;
    };
    const provider = { ...providerOver(record, openPage, state), clientMetadataUrl: oauth.clientMetadataUrl };
    const { resourceMetadataUrl, scope } = await challengeOf(server);
    const options = {
      serverUrl: server.url,
      resourceMetadataUrl,
      scope: oauth.scope ?? (await withWantedScopes(scope, { server, storage, secrets })),
      fetchFn: briskFetch,
    };
    await auth(provider, options);
    if (!/^https?:$/.test(page.protocol))
      throw refuse('The server named a login page that is not a web address.');
    await auth(provider, {
      ...options,
      ...readRedirect(await Promise.race([redirected, visit(page)]), state),
    });
    await storage.exclusively('oauth', () => saveLogin(storage, server.url, record, secrets));
  } catch (error) {
    if (error instanceof AppContractError) throw error;
    const remedy = /dynamic client registration/.test(messageOf(error)) ? ` ${REGISTER_BY_HAND}` : '';
    throw refuse(secrets.redact(`The login failed: ${reasonOf(error)}${remedy}`));
  } finally {
    listener.close().closeAllConnections();
  }
}
