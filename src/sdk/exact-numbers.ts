import type { JsonValue } from './json-value.js';

// JavaScript rounds a number such as 1234567890123456789, and Node 20 has no `JSON.rawJSON`. So such a number is
// kept as an `ExactNumber`, and is masked as a string while it passes through `JSON.parse` or `JSON.stringify`.

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?/iy;
const [QUOTE, BACKSLASH, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x2d, 0x30, 0x39];

/** Every decimal of up to 15 digits comes back unchanged from a JavaScript number. */
const SAFE_DIGITS = 15;

// Text with neither of these holds no exact number. Spelled out, without a quantifier, they let V8 skip ahead.
const MANY_DIGITS = new RegExp('[\\d.]'.repeat(SAFE_DIGITS + 1));
const LONG_EXPONENT = /\d[eE][\d+-]\d\d/;

/** Set while `writeExactly` runs. */
let writing: NumberMask | undefined;

/** A JSON number that JavaScript would change, kept as it was written. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  /** A plain `JSON.stringify`, such as an embedding program's, gets the nearest JavaScript number. */
  toJSON(): string | number {
    return writing ? writing.mask(this.text) : Number(this.text);
  }
}

/** Replaces the strings, numbers, booleans and nulls in a JSON value. Only the parts that change are copied. */
export function mapScalars<Value>(
  value: Value,
  replace: (scalar: unknown, path: readonly string[]) => unknown,
): Value {
  const path: string[] = [];
  const visit = (part: unknown): unknown => {
    if (typeof part !== 'object' || part === null || part instanceof ExactNumber) return replace(part, path);
    let copy: object | undefined;
    for (const key of Object.keys(part)) {
      const child: unknown = Reflect.get(part, key);
      path.push(key);
      const replaced = visit(child);
      path.pop();
      if (Object.is(replaced, child)) continue;
      copy ??= Array.isArray(part) ? [...part] : { ...part };
      Reflect.set(copy, key, replaced);
    }
    return copy ?? part;
  };
  return visit(value) as Value;
}

/** Has the nearest JavaScript number in place of each `ExactNumber`. Without any, it is the same value. */
export function rounded<Value>(value: Value): Value {
  return mapScalars(value, (scalar) => (scalar instanceof ExactNumber ? Number(scalar.text) : scalar));
}

/** A number's digits without its sign, point, exponent and outer zeros. */
function significantDigits(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*/i, '').replace('.', ''))?.[0] ?? '';
}

/** True if JavaScript writes this number back with the same value, though perhaps in another form. */
function keepsValue(number: string): boolean {
  const nearest = Number(number);
  return Number.isFinite(nearest) && significantDigits(String(nearest)) === significantDigits(number);
}

/**
 * True if JavaScript code can be trusted with this number. An integer beyond 2^53 that is written with all its
 * digits, such as 1234567890123456800, is most likely an id that was already rounded.
 */
export function fitsJavaScript(number: number | ExactNumber): boolean {
  if (typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER) return true;
  const text = String(number);
  return keepsValue(text) && (text.includes('e') || significantDigits(text).length <= SAFE_DIGITS);
}

function survivesParsing(number: string): boolean {
  if (number.length <= SAFE_DIGITS && !/e/i.test(number)) return true;
  if (String(Number(number)) === number) return true;
  // A long integer would come back with an exponent, which other languages read as a float.
  return /[.e]/i.test(number) && keepsValue(number);
}

/** The position after the string that opens at `start`. `indexOf` makes a long string cost next to nothing. */
function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length;
}

/**
 * Turns exact numbers into strings that start with a random mark, and back. Each mask has a mark of its own,
 * which nobody else gets to see, so no other string can pass for a number.
 */
export class NumberMask {
  #mark?: string;

  /** False until a number was masked. Until then, unmasking costs nothing. */
  get isUsed(): boolean {
    return this.#mark !== undefined;
  }

  mask(number: string): string {
    this.#mark ??= `${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
    return this.#mark + number;
  }

  /** For JSON text on its way to `JSON.parse`. Without an exact number, it is the same text. */
  maskText(json: string): string {
    if (!MANY_DIGITS.test(json) && !LONG_EXPONENT.test(json)) return json;
    let masked = '';
    let copied = 0;
    for (let at = 0; at < json.length; ) {
      const code = json.charCodeAt(at);
      if (code === QUOTE) at = endOfString(json, at);
      else if (code !== MINUS && (code < ZERO || code > NINE)) at++;
      else {
        NUMBER.lastIndex = at;
        const number = NUMBER.exec(json)?.[0] ?? '0'; // a stray "-" is skipped, and left to the parser
        if (!survivesParsing(number)) {
          masked += `${json.slice(copied, at)}"${this.mask(number)}"`;
          copied = at + number.length;
        }
        at += number.length;
      }
    }
    return copied === 0 ? json : masked + json.slice(copied);
  }

  /** For what `JSON.parse` made of masked text. */
  unmaskValue<Value>(value: Value): Value {
    const mark = this.#mark;
    if (!mark) return value;
    return mapScalars(value, (scalar) =>
      typeof scalar === 'string' && scalar.startsWith(mark)
        ? new ExactNumber(scalar.slice(mark.length))
        : scalar,
    );
  }

  /** For a value on its way to `JSON.stringify`. */
  maskValue<Value>(value: Value): Value {
    return mapScalars(value, (scalar) => (scalar instanceof ExactNumber ? this.mask(scalar.text) : scalar));
  }

  /** For what `JSON.stringify` made of a masked value. */
  unmaskText(json: string): string {
    return this.#mark ? json.replace(new RegExp(`"${this.#mark}([^"]+)"`, 'g'), '$1') : json;
  }
}

/** `JSON.parse`, except that a number that it would change becomes an `ExactNumber`. */
export function parseJson<Value = unknown>(json: string): Value {
  const value: Value = JSON.parse(json); // first, so that an error speaks of the text as it was written
  const mask = new NumberMask();
  const masked = mask.maskText(json);
  return mask.isUsed ? mask.unmaskValue(JSON.parse(masked)) : value;
}

/** `parseJson`, with nothing in place of an error. */
export function tryParseJson(text: string): JsonValue | undefined {
  try {
    return parseJson<JsonValue>(text);
  } catch {
    return undefined;
  }
}

/** Runs a JSON writer that honours `toJSON`, and has it write each `ExactNumber` as it was read. */
export function writeExactly(write: () => string): string {
  const outer = writing;
  const mask = new NumberMask();
  writing = mask;
  try {
    return mask.unmaskText(write());
  } finally {
    writing = outer;
  }
}

/** `JSON.stringify`, except that an `ExactNumber` keeps its value. */
export function stringifyJson(value: unknown, indent?: number): string {
  return writeExactly(() => JSON.stringify(value, null, indent));
}
