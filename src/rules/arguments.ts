import { isContainer, isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import { fold } from './situation.js';

/** What a key of `when` finds in a payload. */
export interface Found {
  /** An array counts as its elements. */
  values: JsonValue[];
  /** In some place the argument is absent, or an empty array. */
  isAbsent: boolean;
  /** The dotted path leads into something that is no object. */
  isBlocked: boolean;
}

function collect(
  value: JsonValue | undefined,
  path: string,
  spell: (name: string) => string,
  found: Found,
): void {
  if (value === undefined || (Array.isArray(value) && value.length === 0)) found.isAbsent = true;
  else if (Array.isArray(value)) for (const element of value) collect(element, path, spell, found);
  else if (path === '') found.values.push(value);
  else if (!isJsonObject(value)) found.isBlocked = true;
  else {
    // A name may itself hold a dot, so every way of reading the path counts.
    let isNamed = false;
    for (const [key, child] of Object.entries(value)) {
      const name = spell(key);
      if (name !== path && !(path.startsWith(name) && path[name.length] === '.')) continue;
      isNamed = true;
      collect(child, path.slice(name.length + 1), spell, found);
    }
    found.isAbsent ||= !isNamed;
  }
}

export function findArgument(payload: JsonObject, path: string, { anyCase }: { anyCase: boolean }): Found {
  const found: Found = { values: [], isAbsent: false, isBlocked: false };
  collect(payload, anyCase ? fold(path) : path, anyCase ? fold : (name) => name, found);
  return found;
}

/** The first argument, or part of one, that none of these dotted paths names. */
export function findUnnamed(value: JsonValue | undefined, named: string[], at = ''): string | undefined {
  if (Array.isArray(value))
    return value.map((element) => findUnnamed(element, named, at)).find((one) => one !== undefined);
  if (!isJsonObject(value)) return at.slice(0, -1);
  for (const [key, child] of Object.entries(value)) {
    const path = at + key;
    if (child === undefined || named.includes(path)) continue;
    const unnamed = named.some((one) => one.startsWith(`${path}.`))
      ? findUnnamed(child, named, `${path}.`)
      : path;
    if (unnamed !== undefined) return unnamed;
  }
  return undefined;
}

const isOneLine = (text: string): boolean => !text.trim().includes('\n');

/** The argument that holds the first one-line string, at any depth, for which `test` holds. An object's keys count too. */
export function findString(
  value: JsonValue | undefined,
  test: (text: string, argument: string) => boolean,
  at = '',
): string | undefined {
  if (typeof value === 'string') return isOneLine(value) && test(value, at) ? at : undefined;
  if (!isContainer(value)) return undefined;
  const isList = Array.isArray(value);
  for (const [key, child] of Object.entries(value)) {
    if (!isList && at !== '' && isOneLine(key) && test(key, '')) return at;
    const found = findString(child as JsonValue, test, isList ? at : at ? `${at}.${key}` : key);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** Whether an argument's name says that it is a path. */
export const isNamedLikePath = (argument: string): boolean =>
  /(?:path|file|filename|dir|directory|directories|folder|cwd|source|src|destination|dest|target)s?$/i.test(
    argument,
  );
