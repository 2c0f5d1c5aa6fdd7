import { AppContractError, messageOf } from '../../sdk/errors.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import type { HostedApp } from '../app.js';
import { resolvePath } from '../paths.js';
import type { Actor } from '../session.js';

function mapPaths(
  schema: JsonValue | undefined,
  value: JsonValue,
  change: (path: string) => string,
): JsonValue {
  if (!isJsonObject(schema)) return value;
  if (typeof value === 'string') return schema.format === 'path' && value ? change(value) : value;
  if (Array.isArray(value)) return value.map((item) => mapPaths(schema.items, item, change));
  const { properties } = schema;
  if (!isJsonObject(value) || !isJsonObject(properties)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapPaths(properties[key], child, change)]),
  );
}

/** Makes absolute each string that the app's schema marks with `"format": "path"`. */
export function resolvePaths(app: HostedApp, values: JsonObject, baseDir: string): JsonObject {
  return mapPaths(app.configuration?.schema, values, (path) => resolvePath(baseDir, path)) as JsonObject;
}

function pathsIn(app: HostedApp, values: JsonObject): string[] {
  const found: string[] = [];
  mapPaths(app.configuration?.schema, values, (path) => String(found.push(path)));
  return found;
}

/** A path opens the server's disk to an app, so a mere member of an account adds none. */
export function assertMayChoosePaths(
  { role }: Actor,
  app: HostedApp,
  before: JsonObject,
  after: JsonObject,
): void {
  if (role === undefined || role === 'admin') return;
  for (const [key, value] of Object.entries(after)) {
    const had = pathsIn(app, { [key]: before[key] ?? null });
    if (pathsIn(app, { [key]: value }).every((path) => had.includes(path))) continue;
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      `"${key}" names a place on the server, which only an admin may choose. Ask one to set it.`,
    );
  }
}

/** An app's defaults, overlaid with `values` and checked. `advice` follows a refusal. */
export async function checkedValues(app: HostedApp, values: JsonObject, advice = ''): Promise<JsonObject> {
  const merged = structuredClone({ ...app.configuration?.defaults, ...values });
  try {
    return (await app.checkValues?.(merged)) ?? merged;
  } catch (cause) {
    const message = `The configuration of ${app.id} is invalid. ${messageOf(cause)} ${advice}`.trim();
    const issues = cause instanceof AppContractError ? cause.diagnostic?.issues : undefined;
    throw new AppContractError('INVALID_CONFIGURATION', message, { cause, diagnostic: issues && { issues } });
  }
}
