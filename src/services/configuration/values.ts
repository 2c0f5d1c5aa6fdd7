import { isDeepStrictEqual } from 'node:util';
import { type Actor, type HostedApp, isMember } from '../../host/index.js';
import { validateWithTimeout } from '../../platform/index.js';
import {
  AppContractError,
  isJsonObject,
  type JsonObject,
  type JsonValue,
  messageOf,
} from '../../sdk/index.js';
import { type Placement, wouldSplit } from '../../store/index.js';

const mentions = (schema: JsonValue | undefined, text: string): boolean =>
  JSON.stringify(schema ?? null).includes(text);

/**
 * Whether a setting may name a place on this machine. It errs towards yes, since a schema can put a path under any
 * combination of keywords. `roots` opens folders to the image service, whatever its schema says.
 */
function mayHoldPath({ configuration }: HostedApp, key: string, value: JsonValue): boolean {
  const hasText = (part: JsonValue): boolean =>
    typeof part === 'object' && part !== null
      ? Object.values(part).some(hasText)
      : typeof part === 'string' && part !== '';
  if (!hasText(value)) return false;
  const { properties, ...others } = configuration?.schema ?? {};
  const own = isJsonObject(properties) && Object.hasOwn(properties, key) ? properties[key] : undefined;
  const { $defs: _defs, definitions: _definitions, ...general } = others;
  const applying = [own ?? null, general];
  return (
    key === 'roots' ||
    mentions(mentions(applying, '"$ref"') ? configuration?.schema : applying, '"format":"path"')
  );
}

/** An app's defaults, overlaid with `values`, and checked by the app or else against its schema. `advice` follows a refusal. */
export async function checkedValues(app: HostedApp, values: JsonObject, advice = ''): Promise<JsonObject> {
  const merged = structuredClone({ ...app.configuration?.defaults, ...values });
  try {
    if (app.checkValues) return await app.checkValues(merged);
    if (app.configuration) validateWithTimeout(app.configuration.schema, merged);
    return merged;
  } catch (cause) {
    const message = `The configuration of ${app.id} is invalid. ${messageOf(cause)} ${advice}`.trim();
    const issues = cause instanceof AppContractError ? cause.diagnostic?.issues : undefined;
    throw new AppContractError('INVALID_CONFIGURATION', message, { cause, diagnostic: issues && { issues } });
  }
}

/** With separate homes, a path would mean a different file on each replica. */
export function assertNoLocalPaths({ separateHomes }: Placement, app: HostedApp, values: JsonObject): void {
  if (!separateHomes) return;
  for (const [key, value] of Object.entries(values)) {
    if (mayHoldPath(app, key, value))
      throw wouldSplit(`"${key}" of ${app.id} names a place on one machine`, 'Leave that setting empty');
  }
}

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
