import type { HostedApp } from '../host/index.js';
import { log } from '../platform/index.js';
import { AppContractError } from '../sdk/index.js';
import type { RuntimeHost } from '../services/account-host/index.js';
import type { Settings } from './config/index.js';

interface LoadFailure {
  message: string;
  /** The file and line, which only the log gets. */
  site?: string;
  remedy?: string;
}

/** Mounted in place of an app that failed to load, so that its clients learn why. */
function unavailableApp(id: string, reason: string, remedy = 'restart the gateway'): HostedApp {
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

/** Says why an app failed, and leaves that reason where its clients will find it. False if another app has its id. */
export function reportLoadFailure(
  host: Pick<RuntimeHost, 'mount' | 'agent'>,
  { secrets }: Settings,
  appId: string,
  { message, site, remedy }: LoadFailure,
): boolean {
  const reason = secrets.redact(message).replace(/[^.?]$/, '$&.');
  log(`The app ${appId} failed to load. ${reason}${site ? `\nat ${site}` : ''}`);
  if (host.agent.apps.has(appId)) return false;
  host.mount(unavailableApp(appId, reason, remedy));
  return true;
}
