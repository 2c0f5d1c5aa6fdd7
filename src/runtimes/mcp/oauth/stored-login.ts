import { type AuthProvider, auth, type FetchLike, OAuthError } from '@modelcontextprotocol/client';
import { briskFetch, type Secrets } from '../../../platform/index.js';
import { AppContractError } from '../../../sdk/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';
import { loginRequired, reasonOf } from '../failures.js';
import { providerOver, readLogin, saveLogin } from './login-record.js';

/** Sends the stored access token, and refreshes it when the server refuses it. */
export function storedLogin(
  appId: string,
  serverUrl: string,
  storage: AppStorage,
  secrets: Secrets,
): AuthProvider {
  let token: Promise<string | undefined> | undefined;
  let refreshing: Promise<string | undefined> | undefined;

  /** A refresh token may be good only once, so one process uses it, and the others take over its result. */
  async function refresh(refused: string | undefined): Promise<string | undefined> {
    const record = await readLogin(storage, serverUrl, secrets);
    if (record?.tokens && record.tokens.access_token !== refused) return record.tokens.access_token;
    if (!record?.tokens?.refresh_token) throw loginRequired(appId);
    // The SDK takes any failure of the token endpoint for a refusal, and goes on to a new login.
    let outage: unknown;
    const fetchFn: FetchLike = async (url, init) => {
      try {
        const response = await briskFetch(url, init);
        if (response.status >= 500 || response.status === 429) throw new Error(`HTTP ${response.status}`);
        return response;
      } catch (error) {
        outage = error;
        throw error;
      }
    };
    const provider = providerOver(record, () => undefined);
    const outcome = await auth(provider, { serverUrl, fetchFn }).catch((error) => {
      if (!(error instanceof OAuthError)) outage ??= error;
    });
    if (outcome !== 'AUTHORIZED' && outage) {
      const message = `The login of ${appId} could not be refreshed, and is kept: ${reasonOf(outage)} Try again.`;
      throw new AppContractError('APP_UNAVAILABLE', message, { retryable: true });
    }
    if (outcome !== 'AUTHORIZED') throw loginRequired(appId);
    await saveLogin(storage, serverUrl, record, secrets);
    return record.tokens.access_token;
  }

  return {
    token() {
      token ??= readLogin(storage, serverUrl, secrets).then((record) => record?.tokens?.access_token);
      return token;
    },
    async onUnauthorized() {
      const refused = await token;
      refreshing ??= storage
        .exclusively('oauth', () => refresh(refused))
        .finally(() => {
          refreshing = undefined;
        });
      token = Promise.resolve(await refreshing);
    },
  };
}
