import { log } from '../platform/index.js';
import type { RuntimeHost } from '../services/account-host/index.js';
import type { Settings } from './config/index.js';
import { unavailableApp } from './unavailable-app.js';

interface LoadFailure {
  message: string;
  /** The file and line, which only the log gets. */
  site?: string;
  remedy?: string;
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
