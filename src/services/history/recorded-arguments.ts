import {
  type Argument,
  type CallValues,
  REDACTED,
  SecretArguments,
  type Secrets,
} from '../../platform/index.js';
import { ExactNumber, isContainer, isRecord, type JsonObject, parseJson } from '../../sdk/index.js';

// A search reads every row, so a row stays small. These count characters.
const LONGEST_VALUE = 400;
const LONGEST_KEY = 100;
const TOTAL = 4000;
const LEAST_SHARE = 80;
const MOST_KEYS = 100;
const DEEPEST = 12;

const more = (count: number, what: string): string => `… [${count} more ${what}]`;

function writeText(secrets: SecretArguments, text: string, room: number): string {
  const { shown, omitted } = secrets.start(text, room);
  const whole = omitted === 0 ? shown : shown.replace(/[\ud800-\udbff]$/, '') + more(omitted, 'characters');
  return JSON.stringify(whole.toWellFormed());
}

function writeList(
  secrets: SecretArguments,
  list: Argument,
  length: number,
  room: number,
  depth: number,
): string {
  let json = '';
  let index = 0;
  for (; index < length && json.length < room; index++)
    json += `,${write(secrets, secrets.childOf(list, String(index)), room - json.length, depth)}`;
  if (index < length) json += `,"${more(length - index, 'items')}"`;
  return `[${json.slice(1)}]`;
}

/** Arguments of one size keep the order in which they were sent. */
function sizeOf(value: unknown): number {
  if (isContainer(value)) return 2;
  return typeof value === 'string' && (value.length > LONGEST_VALUE || value.includes('\n')) ? 1 : 0;
}

/** Short arguments come first, and each has its share of the room, so that a file's content cannot crowd out its path. */
function writeRecord(
  secrets: SecretArguments,
  record: Argument,
  keys: string[],
  room: number,
  depth: number,
): string {
  const fields = keys
    .slice(0, MOST_KEYS)
    .map((key) => ({ key, child: secrets.childOf(record, key) }))
    .filter(({ child }) => child.value !== undefined)
    .sort((a, b) => sizeOf(a.child.value) - sizeOf(b.child.value));
  let json = '';
  let index = 0;
  for (const { key, child } of fields) {
    if (json.length >= room) break;
    const share = (room - json.length) / (fields.length - index++);
    json += `,${writeText(secrets, key, LONGEST_KEY)}:${write(secrets, child, share, depth)}`;
  }
  const omitted = fields.length - index + Math.max(0, keys.length - MOST_KEYS);
  if (omitted > 0) json += `,"…":"${more(omitted, 'fields')}"`;
  return `{${json.slice(1)}}`;
}

function write(secrets: SecretArguments, argument: Argument, share: number, depth: number): string {
  const { value, isSecret } = argument;
  const room = Math.max(LEAST_SHARE, Math.floor(share));
  if (isSecret) return `"${REDACTED}"`;
  if (typeof value === 'string') return writeText(secrets, value, Math.min(room, LONGEST_VALUE));
  if (value instanceof ExactNumber)
    return value.text.length <= LONGEST_VALUE ? value.text : writeText(secrets, value.text, LONGEST_VALUE);
  if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return String(value);
  if (!isContainer(value)) return '"[not JSON]"';
  if (depth === DEEPEST) return '"… [nested deeper]"';
  return Array.isArray(value)
    ? writeList(secrets, argument, value.length, room, depth + 1)
    : writeRecord(secrets, argument, Object.keys(value), room, depth + 1);
}

/** What the record keeps of a call, as a JSON object: masked, and then cut. It takes parameters that were refused, too. */
export function recordedArguments(call: CallValues, known: Secrets): string | null {
  const { payload } = call;
  if (payload === undefined) return null;
  const secrets = new SecretArguments(isRecord(payload) ? call : { payload: { parameters: payload } }, known);
  return write(secrets, secrets.root, TOTAL, 0);
}

export const readArguments = (json: string | null): JsonObject | null =>
  json === null ? null : parseJson(json);
