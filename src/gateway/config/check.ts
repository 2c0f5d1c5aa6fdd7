import * as z from 'zod';
import { nearest } from '../../sdk/index.js';
import type { JsoncDocument, KeyPath } from './jsonc.js';

/** The keys of every object in a schema, to suggest one for a mistyped key. */
function keysOf(schema: z.ZodType): Set<string> {
  const keys = new Set<string>();
  JSON.stringify(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), (key, value) => {
    if (key === 'properties') for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  return keys;
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType): [KeyPath, string] {
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = keysOf(schema);
    const hint = known.has(key)
      ? 'It belongs elsewhere in the file.'
      : `Did you mean "${nearest(key, known, 1)[0]}"?`;
    return [[...issue.path, key], `unknown key. ${hint}`];
  }
  // Of a union's branches, the one that the value resembles has the most useful message.
  const inner =
    issue.code === 'invalid_union'
      ? issue.errors.find((issues) =>
          issues.every(
            ({ code, path }) => !['invalid_type', 'invalid_value'].includes(code) || path.length > 0,
          ),
        )
      : issue.code === 'invalid_key' && issue.issues;
  const cause = inner && mostUseful(inner);
  if (!cause) return [issue.path, `${issue.message.replace(/^Invalid input: /, '')}.`];
  const [path, problem] = explain(cause, schema);
  return [[...issue.path, ...path], problem];
}

/** A mistyped key also leaves the right one missing; the typo is the cause. */
function mostUseful(issues: z.core.$ZodIssue[]): z.core.$ZodIssue | undefined {
  return issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
}

function findProtoKey(value: unknown, at: KeyPath): KeyPath | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const path = [...at, Array.isArray(value) ? Number(key) : key];
    const found = key === '__proto__' ? path : findProtoKey(child, path);
    if (found) return found;
  }
  return undefined;
}

/** Checks a value that stands at `at` in the document, and names the line of the first fault. */
export function check<Schema extends z.ZodType>(
  document: JsoncDocument,
  schema: Schema,
  value: unknown = document.value,
  at: KeyPath = [],
): z.infer<Schema> {
  // zod drops this key in silence, and without their one claim, "approvers" would admit everyone.
  const dropped = findProtoKey(value, at);
  if (dropped) throw document.errorAt(dropped, 'this name cannot be a key. Rename it.');
  const result = schema.safeParse(value, { jitless: true }); // it is read once
  if (result.success) return result.data;
  const [path, problem] = explain(mostUseful(result.error.issues) as z.core.$ZodIssue, schema);
  throw document.errorAt([...at, ...path], problem);
}
