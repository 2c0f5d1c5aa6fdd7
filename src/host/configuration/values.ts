import { AppContractError, messageOf } from '../../sdk/errors.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import type { HostedApp } from '../app.js';
import { resolvePath } from '../paths.js';

function resolveIn(schema: JsonValue | undefined, value: JsonValue, baseDir: string): JsonValue {
  if (!isJsonObject(schema)) return value;
  if (typeof value === 'string')
    return schema.format === 'path' && value ? resolvePath(baseDir, value) : value;
  if (Array.isArray(value)) return value.map((item) => resolveIn(schema.items, item, baseDir));
  const { properties } = schema;
  if (!isJsonObject(value) || !isJsonObject(properties)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, resolveIn(properties[key], child, baseDir)]),
  );
}

/** Makes absolute each string that the app's schema marks with `"format": "path"`. */
export function resolvePaths(app: HostedApp, values: JsonObject, baseDir: string): JsonObject {
  return resolveIn(app.configuration?.schema, values, baseDir) as JsonObject;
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
