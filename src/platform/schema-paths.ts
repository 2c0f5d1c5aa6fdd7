import { isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import { resolvePath } from './paths.js';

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

/** Makes absolute each string that the schema marks with `"format": "path"`. */
export function resolveSchemaPaths(
  schema: JsonObject | undefined,
  values: JsonObject,
  baseDir: string,
): JsonObject {
  return resolveIn(schema, values, baseDir) as JsonObject;
}
