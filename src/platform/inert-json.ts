import { stringifyJson, visible } from '../sdk/index.js';

/** JSON's own escapes keep the text inert in a terminal, and the same when parsed. */
export function inertJson(value: unknown, indent?: number): string {
  const spell = (character: string): string =>
    visible(character) === character
      ? character
      : character
          .split('')
          .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
          .join('');
  return `${stringifyJson(value, indent).replace(/[^\0-~]/gu, spell)}\n`;
}
