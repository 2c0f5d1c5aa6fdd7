import type { Secrets } from '../../platform/index.js';
import type { LocalServer, RemoteServer } from '../../sdk/index.js';
import type { AppStorage } from '../../services/app-storage/index.js';
import type { Dial } from './wire.js';

// The MCP client is loaded only when a server is first used, to keep start-up short.

export async function dialServer(
  appId: string,
  server: LocalServer | RemoteServer,
  storage: AppStorage,
  secrets: Secrets,
): Promise<Dial> {
  if ('command' in server) return (await import('./dial-stdio.js')).dialStdio(server, secrets);
  const [{ dialHttp }, { storedLogin }] = await Promise.all([
    import('./dial-http.js'),
    import('./oauth/index.js'),
  ]);
  const hasOwnHeader = Object.keys(server.headers).some((header) => header.toLowerCase() === 'authorization');
  return dialHttp(server, hasOwnHeader ? undefined : storedLogin(appId, server.url, storage, secrets));
}

/** For a Mini App's endpoint, which was most likely written without an SDK. */
export async function dialEndpoint(endpoint: Pick<RemoteServer, 'url' | 'headers'>): Promise<Dial> {
  return (await import('./dial-http.js')).dialHandWritten(endpoint);
}
