import { type AuthProvider, auth, OAuthError } from '@modelcontextprotocol/client';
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
    const outcome = await auth(
      providerOver(record, () => undefined),
      { serverUrl, fetchFn: briskFetch },
    ).catch((cause) => {
      if (cause instanceof OAuthError) throw loginRequired(appId);
      throw new AppContractError(
        'APP_UNAVAILABLE',
        `The login of ${appId} could not be refreshed: ${reasonOf(cause)}`,
        { retryable: true },
      );
    });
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
