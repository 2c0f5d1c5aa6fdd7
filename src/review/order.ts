import { isContainer, type JsonObject, type JsonValue } from '../sdk/index.js';

const ONE_LINE = 140;

export const hasParts = (value: JsonValue): boolean => isContainer(value) && Object.keys(value).length > 0;

export const isLongText = (text: string): boolean => text.length > ONE_LINE || text.includes('\n');

/** A path or an address: its last part says the most. */
export const isPath = (text: string): boolean =>
  /^(?:[~.]{0,2}[/\\]|[a-z]:\\|[^\s/\\]+[/\\]\S*$)/i.test(text) && !text.includes('\n');

/** 0 for what fits on a line, 1 for a long text, 2 for a list or a record. */
export function bulkOf(value: JsonValue): number {
  if (typeof value === 'string') return Number(isLongText(value));
  return hasParts(value) ? 2 : 0;
}

/** Short arguments come first, so that a destination is not found only below ten thousand files. */
export function shortFirst(record: JsonObject): [string, JsonValue][] {
  const groups: [string, JsonValue][][] = [[], [], []];
  for (const entry of Object.entries(record)) groups[bulkOf(entry[1])]?.push(entry);
  return groups.flat();
}
