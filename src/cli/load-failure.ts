import type { Settings } from '../config/load.js';
import { unavailableApp } from '../host/apps/unavailable-app.js';
import type { ApplicationHost } from '../host/host.js';
import { log } from './log.js';

interface LoadFailure {
  message: string;
  /** The file and line, which only the log gets. */
  site?: string;
  remedy?: string;
}

/** Says why an app failed, and leaves that reason where its clients will find it. False if another app has its id. */
export function reportLoadFailure(
  host: ApplicationHost,
  { secrets }: Settings,
  appId: string,
  { message, site, remedy }: LoadFailure,
): boolean {
  const reason = secrets.redact(message).replace(/[^.?]$/, '$&.');
  log(`The app ${appId} failed to load. ${reason}${site ? `\nat ${site}` : ''}`);
  if (host.has(appId)) return false;
  host.mount(unavailableApp(appId, reason, remedy));
  return true;
}
