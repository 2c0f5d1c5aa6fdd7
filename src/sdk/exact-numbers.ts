// JavaScript rounds a number such as 1234567890123456789, and Node 20 has no `JSON.rawJSON`. So such a number
// passes through `JSON.parse` and `JSON.stringify` masked, as a string that starts with a random mark.
// The mark never leaves this process, so no string from outside can pass for a number.

const MARK = `number-${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MASKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/iy;
const [QUOTE, BACKSLASH, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x2d, 0x30, 0x39];

/** Every decimal of up to 15 digits comes back unchanged from a JavaScript number. */
export const SAFE_DIGITS = 15;

/** Set while `writeExactly` runs. */
let writing: { masked: boolean } | undefined;

/** A JSON number that JavaScript would change, kept as it was written. Only `parseJson` makes one. */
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
    if (!writing) return Number(this.text);
    writing.masked = true;
    return MARK + this.text;
  }
}

/** A number's digits without its sign, point, exponent and outer zeros. */
export function significantDigits(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*/i, '').replace('.', ''))?.[0] ?? '';
}

/** True if JavaScript writes this number back with the same value, though perhaps in another form. */
export function keepsValue(number: string): boolean {
  const nearest = Number(number);
  return Number.isFinite(nearest) && significantDigits(String(nearest)) === significantDigits(number);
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

/** Masks the numbers in valid JSON text that `JSON.parse` would change. Without any, returns the same text. */
export function maskNumbers(json: string): string {
  let masked = '';
  let copied = 0;
  for (let at = 0; at < json.length; ) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (code !== MINUS && (code < ZERO || code > NINE)) at++;
    else {
      NUMBER.lastIndex = at;
      const number = NUMBER.exec(json)?.[0] ?? '0';
      if (!survivesParsing(number)) {
        masked += `${json.slice(copied, at)}"${MARK}${number}"`;
        copied = at + number.length;
      }
      at += number.length;
    }
  }
  return copied === 0 ? json : masked + json.slice(copied);
}

function revive(_key: string, value: unknown): unknown {
  const isMasked = typeof value === 'string' && value.startsWith(MARK);
  return isMasked ? new ExactNumber(value.slice(MARK.length)) : value;
}

/** `JSON.parse`, except that a number that it would change becomes an `ExactNumber`. */
export function parseJson<Value = unknown>(json: string): Value {
  const value: Value = JSON.parse(json);
  const masked = maskNumbers(json);
  return masked === json ? value : JSON.parse(masked, revive);
}

/** Runs a JSON writer that honours `toJSON`, and has it write each `ExactNumber` as it was read. */
export function writeExactly(write: () => string): string {
  const outer = writing;
  const current = { masked: false };
  writing = current;
  try {
    const json = write();
    return current.masked ? json.replace(MASKED, '$1') : json;
  } finally {
    writing = outer;
  }
}

/** `JSON.stringify`, except that an `ExactNumber` keeps its value. */
export function stringifyJson(value: unknown, indent?: number): string {
  return writeExactly(() => JSON.stringify(value, null, indent));
}
