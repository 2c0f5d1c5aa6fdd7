import type { HostedApp } from '../host/index.js';
import { AppContractError } from '../sdk/index.js';

/** Stands where an app failed to load, so that its clients learn why. */
export function unavailableApp(id: string, reason: string, remedy = 'restart the gateway'): HostedApp {
  return {
    id,
    name: id,
    version: '0.0.0',
    description: 'This app failed to load.',
    status: () => ({ state: 'unavailable', detail: reason }),
    async capabilities() {
      const message = `${id} failed to load: ${reason} A person must mend that and ${remedy}.`;
      throw new AppContractError('APP_UNAVAILABLE', message);
    },
  };
}
