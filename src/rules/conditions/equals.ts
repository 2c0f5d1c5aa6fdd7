import { isDeepStrictEqual } from 'node:util';
import { ExactNumber, type JsonValue, stringifyJson } from '../../sdk/index.js';
import { fold } from '../fold.js';
import { type Matcher, rememberLast, yesIf } from '../situation.js';

/** As most servers read a number that has too many digits. */
const rounded = (value: JsonValue): JsonValue =>
  value instanceof ExactNumber && Number.isFinite(Number(value.text)) ? Number(value.text) : value;
const looseText = rememberLast((text) => fold(text.trim()));
const loosely = (value: JsonValue): string =>
  looseText(typeof value === 'string' ? value : stringifyJson(rounded(value)));
const kindOf = (value: JsonValue): string => (value instanceof ExactNumber ? 'number' : typeof value);

export function create(specs: JsonValue[]): Matcher {
  const loose = new Set(specs.map(loosely));
  const kinds = new Set(specs.map(kindOf));
  return {
    allows: (value) =>
      yesIf(
        specs.some((spec) => spec === value || (typeof spec === 'object' && isDeepStrictEqual(spec, value))),
      ),
    // A server may take 1 for true, so a value of another kind is in doubt.
    restricts: (value) =>
      yesIf(
        loose.has(loosely(value)) ||
          specs.some((spec) => typeof spec === 'object' && isDeepStrictEqual(spec, value)),
        value === null || kinds.has(kindOf(value)) ? 'no' : 'unreadable',
      ),
  };
}
