import type { HostedApp } from '../../host/index.js';
import type { JsonObject } from '../../sdk/index.js';
import { type Placement, wouldSplit } from '../../store/index.js';
import { mayHoldPath } from './values.js';

/** A path means another file on each machine. */
export function assertNoLocalPaths({ separateHomes }: Placement, app: HostedApp, values: JsonObject): void {
  if (!separateHomes) return;
  for (const [key, value] of Object.entries(values)) {
    if (mayHoldPath(app, key, value))
      throw wouldSplit(`"${key}" of ${app.id} names a place on one machine`, 'Leave that setting empty');
  }
}
