import { stringifyJson } from './exact-numbers.js';
import { visible } from './visible.js';

/** JSON in which hidden characters are escapes: it is safe to show, and parses back to the same value. */
export function inertJson(value: unknown, indent?: number): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return stringifyJson(value, indent).replace(/[^\0-~]/gu, (character) =>
    visible(character) === character ? character : character.split('').map(escapeUnit).join(''),
  );
}
