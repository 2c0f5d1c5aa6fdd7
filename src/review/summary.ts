import { isContainer, type JsonObject, type JsonValue } from '../sdk/index.js';
import { isPath, shortFirst } from './order.js';

const LONGEST = 120;
const LONGEST_PATH = 32; // fits the narrowest row, whose end is cut off

/** Cuts the middle out of a path, so that the file's name stays. */
function shortPath(path: string): string {
  if (path.length <= LONGEST_PATH) return path;
  const start = /^.[^/\\]{0,7}[/\\]+/.exec(path)?.[0].slice(0, 10) ?? '';
  const end = path.slice(start.length + 1 - LONGEST_PATH);
  const folderEnd = end.search(/[/\\]./);
  if (folderEnd >= 0) return `${start}…${end.slice(folderEnd)}`;
  return `…${path.slice(-LONGEST).replace(/^.*(?=[/\\].)/s, '')}`;
}

function hintOf([key, value]: [string, JsonValue]): string | [] {
  if (Array.isArray(value))
    return `${key}: ${value.length.toLocaleString('en')} item${value.length === 1 ? '' : 's'}`;
  if (typeof value !== 'string') return value === null || isContainer(value) ? [] : `${key}: ${value}`;
  return isPath(value) ? shortPath(value) : value.slice(0, LONGEST).replaceAll(/[\t\r\n]+/g, ' ') || [];
}

/**
 * One line that tells the rows of a list apart, such as "/home/…/src/cart.ts · edits: 2 items". Nothing is
 * approved from it. It is the caller's text, and still has to be escaped.
 */
export function summarizeArguments(payload: JsonObject): string {
  const line = shortFirst(payload).flatMap(hintOf).join(' · ');
  return (line.length > LONGEST ? `${line.slice(0, LONGEST - 1)}…` : line).toWellFormed();
}
