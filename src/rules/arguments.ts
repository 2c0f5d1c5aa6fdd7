import { normalize } from 'node:path';
import { isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import { fold } from './fold.js';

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

/** What an argument holds, by its name. `prose` is what a call writes or says. */
export type ArgumentKind = 'destination' | 'path' | 'command' | 'prose' | 'other';

const KINDS: [ArgumentKind, RegExp][] = [
  ['destination', /(?:destination|dest|target|new)_?(?:path|dir)?$/i],
  [
    'path',
    /(?:path|file|filename|dir|directory|directories|folder|cwd|source|src|destination|dest|target)s?$/i,
  ],
  ['command', /(?:command|cmd|command_?line|script|args|argv)s?$/i],
  ['prose', /^(?:contents?|body|html|message|subject|title|description|(?:old|new)_?(?:text|str|string))$/i],
];

const kindOf = (name: string): ArgumentKind => KINDS.find(([, names]) => names.test(name))?.[0] ?? 'other';

/** A line break must not hide a path or a command: servers trim it, and ".." takes a name that holds one away. */
function countsAsOneLine(text: string, kind: ArgumentKind): boolean {
  if (!text.includes('\n')) return true;
  if (kind !== 'other') return kind !== 'prose';
  return !(text.includes('..') ? normalize(text) : text).trim().includes('\n');
}

/** A one-line string of a payload, and the argument that holds it. */
export interface PayloadString {
  text: string;
  kind: ArgumentKind;
  argument: string;
}

function collectStrings(
  value: JsonValue | undefined,
  argument: string,
  kind: ArgumentKind,
  found: PayloadString[],
): void {
  if (typeof value === 'string' && countsAsOneLine(value, kind)) found.push({ text: value, kind, argument });
  else if (Array.isArray(value)) for (const element of value) collectStrings(element, argument, kind, found);
  else if (isJsonObject(value))
    for (const [key, child] of Object.entries(value)) {
      if (argument !== '') collectStrings(key, argument, 'other', found);
      collectStrings(child, argument ? `${argument}.${key}` : key, kindOf(key), found);
    }
}

/** Finds things in one call's payload, each once, however many clauses ask. */
export class ArgumentReader {
  readonly #exactly = new Map<string, Found>();
  readonly #inAnyCase = new Map<string, Found>();
  #strings?: PayloadString[];

  constructor(private readonly payload: JsonObject) {}

  find(path: string, { anyCase }: { anyCase: boolean }): Found {
    const known = anyCase ? this.#inAnyCase : this.#exactly;
    let found = known.get(path);
    if (found) return found;
    found = { values: [], isAbsent: false, isBlocked: false };
    collect(this.payload, anyCase ? fold(path) : path, anyCase ? fold : (name) => name, found);
    known.set(path, found);
    return found;
  }

  /** At any depth. The keys of an inner object count too. */
  get strings(): PayloadString[] {
    if (this.#strings) return this.#strings;
    this.#strings = [];
    collectStrings(this.payload, '', 'other', this.#strings);
    return this.#strings;
  }
}
