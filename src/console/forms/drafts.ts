import {
  assertPayload,
  inertJson,
  type JsonObject,
  type JsonValue,
  messageOf,
  parseJson,
  stringifyJson,
} from '../../sdk/index.js';
import type { Field } from './fields.js';

/** What the person typed, for the fields that they touched. */
export type Drafts = ReadonlyMap<string, string>;

export function parseTyped(text: string, what: string): JsonValue {
  try {
    return parseJson(text);
  } catch (cause) {
    throw new Error(`${what} is not valid JSON. ${messageOf(cause)}`, { cause });
  }
}

export function draftOf({ kind, key }: Field, values: JsonObject): string {
  const value = Object.hasOwn(values, key) ? values[key] : undefined;
  if (value === undefined) return '';
  if (kind === 'choice') return stringifyJson(value);
  if (kind === 'lines' && Array.isArray(value)) return value.join('\n');
  return kind === 'json' ? inertJson(value, 2) : String(value);
}

/** People also type +5, 007 and .5, which JSON does not allow. `Number` would round a long one. */
function parseNumber(draft: string, label: string): JsonValue {
  const parts = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(draft.trim());
  if (!parts) throw new Error(`"${label}" must be a number.`);
  const [, sign = '', whole = '', fraction, exponent = ''] = parts;
  return parseJson(`${sign}${whole.replace(/^0+/, '') || 0}${fraction ? `.${fraction}` : ''}${exponent}`);
}

function parseDraft({ kind, label, keepsEmpty }: Field, draft: string): JsonValue | undefined {
  if (kind === 'line' || kind === 'text') return draft || keepsEmpty ? draft : undefined;
  if (kind === 'lines') return draft || keepsEmpty ? draft.split('\n').filter(Boolean) : undefined;
  if (!draft.trim()) return undefined;
  return kind === 'number' ? parseNumber(draft, label) : parseTyped(draft, `"${label}"`);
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
  assertPayload(values, 'The form');
  return values;
}
