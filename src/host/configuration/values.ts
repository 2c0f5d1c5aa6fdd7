import { AppContractError, messageOf } from '../../sdk/errors.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import type { HostedApp } from '../app.js';
import { resolvePath } from '../paths.js';

/** Also one that may be null. */
const isPath = ({ format, anyOf }: JsonObject): boolean =>
  format === 'path' || (Array.isArray(anyOf) && anyOf.some((one) => isJsonObject(one) && isPath(one)));

function resolveIn(schema: JsonValue | undefined, value: JsonValue, baseDir: string): JsonValue {
  if (!isJsonObject(schema)) return value;
  if (typeof value === 'string') return isPath(schema) && value ? resolvePath(baseDir, value) : value;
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

const mentions = (schema: JsonValue | undefined, text: string): boolean =>
  JSON.stringify(schema ?? null).includes(text);

/**
 * Whether a setting may name a place on this machine. It errs towards yes, since a schema can put a path under any
 * combination of keywords. `roots` opens folders to the image service, whatever its schema says.
 */
export function mayHoldPath({ configuration }: HostedApp, key: string, value: JsonValue): boolean {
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
