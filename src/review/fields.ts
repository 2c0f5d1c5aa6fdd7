import type { JsonObject, JsonValue } from '../sdk/index.js';
import { bulkOf, isLongText } from './order.js';

/** Text that is shown line by line, in a monospaced font. */
export type Block =
  { form: 'code' | 'patch'; text: string } | { form: 'edit'; before: string; after: string };

/** One row of a record. An edit takes the place of two arguments: `key` and `newKey`. */
export type Field = { key: string; value: JsonValue } | { key: string; newKey?: string; block: Block };

const OLD_TEXT = /^old([_-]?(?:text|str|string|contents?|code|source|lines|value))?$/i;
const NEW_FOR_OLD: Record<string, string> = { old: 'new', Old: 'New', OLD: 'NEW' };

/** These names also stand for dates and patterns, so they are an edit only if one side is a long text. */
const LOOSE_PAIRS = new Map([
  ['before', 'after'],
  ['search', 'replace'],
  ['find', 'replace'],
]);

const COMMAND_KEY = /(?:command|command_?line|cmd|script|sql)s?$/i;
const CODE_KEY = /^(?:code|source|function|expression|statements?|regex|html|css)$/i;
const CONTENT_KEY = /^(?:file_?)?(?:contents?|text)$/i;
const SQL = /^\s*(?:select|insert|update|delete|with|create|alter|drop|truncate|grant|explain|begin)\s/i;
const PATCH = /^(?:diff --git |\*\*\* Begin Patch|@@ -\d|(?:Index: .*\r?\n=+\r?\n)?--- .*\r?\n\+\+\+ )/;
const INDENTED_LINE = /\n(?:\t| {2})/;

function formOf(key: string, text: string, namesFile: boolean): 'code' | 'patch' | undefined {
  if (text === '') return undefined;
  if (COMMAND_KEY.test(key) || (CODE_KEY.test(key) && /[\s(=;<\\]/.test(text))) return 'code';
  // A patch that is written to a file changes no lines, and must not look as if it did.
  if (namesFile && CONTENT_KEY.test(key)) return isLongText(text) ? 'code' : undefined;
  if (PATCH.test(text) || (/^(?:patch|diff)$/i.test(key) && /^[+-]/m.test(text))) return 'patch';
  return (/^quer(?:y|ies)$/i.test(key) && SQL.test(text)) || INDENTED_LINE.test(text) ? 'code' : undefined;
}

/** The block for a value, unless it is best shown as it is. The items of a list go by the list's key. */
export function blockOf(key: string, value: JsonValue, namesFile = false): Block | undefined {
  if (typeof value !== 'string') return undefined;
  const form = formOf(key, value, namesFile);
  return form && { form, text: value };
}

function editAt(record: JsonObject, key: string): { key: string; newKey: string; block: Block } | undefined {
  const isOld = OLD_TEXT.test(key);
  const newKey = isOld ? `${NEW_FOR_OLD[key.slice(0, 3)] ?? 'new'}${key.slice(3)}` : LOOSE_PAIRS.get(key);
  if (newKey === undefined) return undefined;
  const [before, after] = [record[key], record[newKey]];
  if (typeof before !== 'string' || typeof after !== 'string') return undefined;
  if (!isOld && !isLongText(before) && !isLongText(after)) return undefined;
  return { key, newKey, block: { form: 'edit', before, after } };
}

/** Every argument of a record, in the order for reading: short values, then texts, then lists and records. */
export function fieldsOf(record: JsonObject): Field[] {
  const entries = Object.entries(record);
  const edits = new Map(
    entries.flatMap(([key]) => editAt(record, key) ?? []).map((edit) => [edit.key, edit]),
  );
  const newKeys = new Set([...edits.values()].map(({ newKey }) => newKey));
  const namesFile = entries.some(
    ([key, value]) => typeof value === 'string' && /path|^file(?:_?name)?$/i.test(key),
  );
  const fields = entries.flatMap(([key, value]): Field | [] => {
    if (newKeys.has(key)) return [];
    const block = blockOf(key, value, namesFile);
    return edits.get(key) ?? (block ? { key, block } : { key, value });
  });
  const bulk = (field: Field): number => ('newKey' in field ? 1 : bulkOf(record[field.key] ?? null));
  return fields.sort((one, other) => bulk(one) - bulk(other));
}
