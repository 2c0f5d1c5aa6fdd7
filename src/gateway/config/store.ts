import { AppContractError } from '../../sdk/index.js';
import type { Settings } from './load.js';

/** The address of PostgreSQL, if the config names one. */
export function storeUrlOf({ config, variables, secrets }: Settings): string | undefined {
  if (config.store === undefined) return undefined;
  const url = variables.fill(config.store, ['store']);
  if (!/^postgres(?:ql)?:\/\//.test(url) || !URL.canParse(url)) {
    const message =
      '"store" must be an address such as postgres://user:password@host/database, with special characters of the password percent-encoded. Leave it out for SQLite.';
    throw new AppContractError('INVALID_CONFIGURATION', message);
  }
  secrets.addVariable('store', url);
  return url;
}
