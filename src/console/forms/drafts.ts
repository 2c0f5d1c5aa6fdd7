import { messageOf } from '../../sdk/errors.js';
import { assertJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import { visible } from '../../sdk/visible.js';
import type { Field } from './fields.js';

/** What the person typed, for the fields that they touched. */
export type Drafts = ReadonlyMap<string, string>;

/** JSON in which hidden characters are escapes, so that it reads back as the same value. */
export function editableJson(value: JsonValue): string {
  const escaped = (character: string): string =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join('');
  return JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (character) =>
    visible(character) === character ? character : escaped(character),
  );
}

export function parseJson(text: string, what: string): JsonValue {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${what} is not valid JSON. ${messageOf(cause)}`, { cause });
  }
}

export function draftOf({ kind, key }: Field, values: JsonObject): string {
  const value = Object.hasOwn(values, key) ? values[key] : undefined;
  if (value === undefined) return '';
  if (kind === 'choice') return JSON.stringify(value);
  if (kind === 'lines' && Array.isArray(value)) return value.join('\n');
  return kind === 'json' ? editableJson(value) : String(value);
}

function parseDraft({ kind, label, keepsEmpty }: Field, draft: string): JsonValue | undefined {
  if (kind === 'line' || kind === 'text') return draft || keepsEmpty ? draft : undefined;
  if (kind === 'lines') return draft || keepsEmpty ? draft.split('\n').filter(Boolean) : undefined;
  if (!draft.trim()) return undefined;
  if (kind !== 'number') return parseJson(draft, `"${label}"`);
  if (Number.isFinite(Number(draft))) return Number(draft);
  throw new Error(`"${label}" must be a number.`);
}

/** `base` with the drafts laid over it. A field that was not touched keeps its value exactly. */
export function valuesOf(fields: Field[], drafts: Drafts, base: JsonObject = {}): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const field of fields) {
    const draft = drafts.get(field.key);
    if (draft === undefined) continue;
    const value = parseDraft(field, draft);
    if (value === undefined) merged.delete(field.key);
    else merged.set(field.key, value);
  }
  const values = Object.fromEntries(merged);
  assertJsonObject(values, 'The form');
  return values;
}
