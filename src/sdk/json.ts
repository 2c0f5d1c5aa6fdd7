import { AppContractError } from './errors.js';
import { ExactNumber, stringifyJson } from './exact-numbers.js';

export { ExactNumber, parseJson, stringifyJson } from './exact-numbers.js';

export type JsonValue = null | boolean | number | string | JsonValue[] | JsonObject;
export type JsonObject = { [key: string]: JsonValue };

export const MAX_DEPTH = 64;
export const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;

type Path = (string | number)[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

export function isJsonObject(value: JsonValue | undefined): value is JsonObject {
  return isRecord(value);
}

/** For a message. `String` would throw on an object with a key named "toString". */
export function asText(value: unknown): string {
  return typeof value === 'object' ? stringifyJson(value) : String(value);
}

/** A JSON Pointer (RFC 6901). */
export function pointer(path: readonly PropertyKey[]): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(levels - 1, child));
}

/** Refuses whatever would not be the same after a trip through JSON text. */
export function assertJsonObject(value: unknown, what: string): asserts value is JsonObject {
  if (!isRecord(value)) refuse(`${what} must be a JSON object.`, [], 'type');
  if (nestsDeeperThan(MAX_DEPTH, value)) {
    throw new AppContractError('LIMIT_EXCEEDED', `${what}: nesting is limited to ${MAX_DEPTH} levels.`, {
      diagnostic: { issues: [{ path: '', constraint: 'maxDepth', limit: MAX_DEPTH }] },
    });
  }
  assertExact(value, [], what);
}

function assertExact(value: unknown, path: Path, what: string): void {
  if (value === null || typeof value === 'boolean') return;
  if (typeof value === 'string') {
    if (value.isWellFormed()) return;
    refuse(
      `${what}: ${pointer(path)} holds half of a surrogate pair. Send whole characters.`,
      path,
      'wellFormed',
    );
  }
  if (typeof value === 'number') {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return;
    const problem = `${pointer(path)} is a number that cannot be held exactly. Send it as a string.`;
    refuse(`${what}: ${problem}`, path, 'safeInteger');
  }
  for (const [key, child] of childrenOf(value, path, what)) {
    assertExact(key, path, what);
    path.push(key);
    assertExact(child, path, what);
    path.pop();
  }
}

function childrenOf(value: unknown, path: Path, what: string): Iterable<[string | number, unknown]> {
  if (Array.isArray(value)) return value.entries();
  if (isRecord(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return Object.entries(value).filter(([, child]) => child !== undefined);
  }
  const problem = `${pointer(path) || 'it'} is not JSON. Use plain objects, arrays, strings, numbers, booleans and null.`;
  return refuse(`${what}: ${problem}`, path, 'type');
}

function refuse(message: string, path: Path, constraint: string): never {
  throw new AppContractError('INVALID_PARAMETERS', message, {
    diagnostic: { issues: [{ path: pointer(path), constraint }] },
  });
}
