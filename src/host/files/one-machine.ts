import { AppContractError } from '../../sdk/errors.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import type { HostedApp } from '../app.js';
import type { Placement } from './placement.js';

export function wouldSplit(cause: string, fix: string): AppContractError {
  return new AppContractError(
    'INVALID_CONFIGURATION',
    `${cause}, and with files.separateHomes each replica would have its own. ${fix}, or let all replicas share one home.`,
  );
}

function holdsPath(schema: JsonValue | undefined, value: JsonValue): boolean {
  if (!isJsonObject(schema)) return false;
  if (Array.isArray(value)) return value.some((item) => holdsPath(schema.items, item));
  if (!isJsonObject(value)) return schema.format === 'path' && Boolean(value);
  const { properties } = schema;
  return (
    isJsonObject(properties) && Object.entries(value).some(([key, part]) => holdsPath(properties[key], part))
  );
}

/** A path means another file on each machine. `roots` opens folders to the image service, whatever its schema says. */
export function assertNoLocalPaths({ separateHomes }: Placement, app: HostedApp, values: JsonObject): void {
  if (!separateHomes) return;
  for (const [key, value] of Object.entries(values)) {
    const opensFolders = key === 'roots' && Array.isArray(value) && value.length > 0;
    if (opensFolders || holdsPath(app.configuration?.schema, { [key]: value }))
      throw wouldSplit(`"${key}" of ${app.id} names a place on one machine`, 'Leave that setting empty');
  }
}
