import { AppContractError } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { HostedApp } from '../app.js';
import { mayHoldPath } from '../configuration/values.js';
import type { Placement } from './placement.js';

export function wouldSplit(cause: string, fix: string): AppContractError {
  return new AppContractError(
    'INVALID_CONFIGURATION',
    `${cause}, and with files.separateHomes each replica would have its own. ${fix}, or let all replicas share one home.`,
  );
}

/** A path means another file on each machine.  */
export function assertNoLocalPaths({ separateHomes }: Placement, app: HostedApp, values: JsonObject): void {
  if (!separateHomes) return;
  for (const [key, value] of Object.entries(values)) {
    if (mayHoldPath(app, key, value))
      throw wouldSplit(`"${key}" of ${app.id} names a place on one machine`, 'Leave that setting empty');
  }
}
