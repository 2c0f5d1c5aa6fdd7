import { isDeepStrictEqual } from 'node:util';
import { type Actor, type HostedApp, isMember } from '../../host/index.js';
import { AppContractError, type JsonObject } from '../../sdk/index.js';
import { mayHoldPath } from './values.js';

/** The config file's values are not a member's to read, since any text there may be a secret. */
export function withoutText(values: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(values), (_key, part) => (typeof part === 'string' ? '[redacted]' : part));
}

/** A member may not open the server itself to an app: neither its disk, nor a shell. */
export function assertMaySave(actor: Actor, app: HostedApp, before: JsonObject, after: JsonObject): void {
  if (!isMember(actor)) return;
  for (const [key, value] of Object.entries(after)) {
    const opensServer = mayHoldPath(app, key, value) || (app.adminSwitches?.includes(key) && value !== false);
    if (opensServer && !isDeepStrictEqual(value, before[key]))
      throw new AppContractError(
        'PERMISSION_REQUIRED',
        `"${key}" gives the app access to the server, which only an admin may do. Ask one to set it.`,
      );
  }
}
