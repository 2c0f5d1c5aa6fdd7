import * as z from 'zod';
import type { AppSchema } from './contract.js';
import { isRecord, pointer } from './json.js';
import type { JsonObject } from './json-value.js';
import { type ExplainedIssue, invalidParameters, validateAppSchema, validateAppValue } from './schema.js';

/** What zod 3 and zod 4 schemas have in common. */
interface ZodLike<Output = unknown> {
  readonly '~standard': { readonly types?: { readonly output: Output } | undefined };
}

interface JsonSchemaLike {
  readonly type: string;
  readonly [keyword: string]: unknown;
}

export type InputSchema = ZodLike | JsonSchemaLike;

type RequiredKeys<S> = S extends { required: readonly (infer Key)[] } ? Key : never;
type Flatten<T> = { -readonly [Key in keyof T]: T[Key] } & {};

type FromProperties<Properties, Required> = Flatten<
  { [Key in keyof Properties as Extract<Key, Required>]: FromJsonSchema<Properties[Key]> } & {
    [Key in keyof Properties as Exclude<Key, Required>]?: FromJsonSchema<Properties[Key]>;
  }
>;

interface TypesByName<S> {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
  array: S extends { items: infer Item } ? FromJsonSchema<Item>[] : unknown[];
  object: S extends { properties: infer P } ? FromProperties<P, RequiredKeys<S>> : Record<string, unknown>;
}

type FromTypeName<S, Name> = Name extends keyof TypesByName<S> ? TypesByName<S>[Name] : unknown;

type FromJsonSchema<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { type: readonly (infer Name)[] | (infer Name extends string) }
      ? FromTypeName<S, Name>
      : S extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? FromJsonSchema<Branch>
        : unknown;

/** The type of the values that a zod 4, zod 3 or JSON Schema accepts. */
export type Infer<S> = S extends ZodLike<infer Output> ? Output : FromJsonSchema<S>;

/** A schema of any of the three kinds, as JSON Schema to show and a function to check with. */
export interface Input {
  schema: AppSchema;
  parse(value: JsonObject): unknown;
}

interface ZodIssue {
  code: string;
  path: PropertyKey[];
  message: string;
  keys?: string[];
  minimum?: unknown;
  maximum?: unknown;
  origin?: string;
  type?: string;
}

type ZodResult = { success: true; data: unknown } | { success: false; error: { issues: ZodIssue[] } };

function isZod(input: unknown): input is ZodLike & { safeParseAsync(value: unknown): Promise<ZodResult> } {
  return isRecord(input) && typeof input.safeParseAsync === 'function';
}

export function readInput(input: InputSchema): Input {
  if (!isZod(input)) {
    const schema = input as AppSchema;
    validateAppSchema(schema);
    return {
      schema,
      parse(value) {
        validateAppValue(schema, value);
        return value;
      },
    };
  }
  const { $schema: _dialect, ...schema } = toJsonSchema(input);
  return {
    schema,
    // zod checks for itself, since JSON Schema loses refinements, defaults and a pattern's flags.
    async parse(value) {
      const result = await input.safeParseAsync(value);
      if (result.success) return result.data;
      throw invalidParameters(schema, result.error.issues.flatMap(explain));
    },
  };
}

function toJsonSchema(input: object): AppSchema {
  if ('_zod' in input) return z.toJSONSchema(input as z.ZodType, { io: 'input' }) as AppSchema;
  // This library is for zod 3 only: for zod 4 it gives an empty schema, without an error. Few starts need it.
  return require('zod-to-json-schema').zodToJsonSchema(input, { pipeStrategy: 'input' });
}

const BOUND_SUFFIXES: Record<string, string> = { string: 'Length', array: 'Items' };
const KEYWORDS: Record<string, string> = {
  invalid_type: 'type',
  invalid_value: 'enum',
  invalid_enum_value: 'enum',
  invalid_format: 'format',
  invalid_string: 'format',
  invalid_union: 'anyOf',
};

function explain(issue: ZodIssue): ExplainedIssue[] {
  const path = pointer(issue.path);
  if (issue.keys) {
    const unknownKey = { constraint: 'additionalProperties', message: 'is not a known key' };
    return issue.keys.map((key) => ({ path: path + pointer([key]), ...unknownKey }));
  }
  if (issue.message === 'Required' || issue.message.endsWith('received undefined')) {
    return [{ path, constraint: 'required', message: 'is required' }];
  }
  // zod 3 quotes the rejected value of an enum.
  const message = issue.message.replace(/, received '.*$/s, '');
  const limit = issue.minimum ?? issue.maximum;
  if (typeof limit !== 'number') return [{ path, constraint: KEYWORDS[issue.code] ?? issue.code, message }];
  const side = issue.code === 'too_small' ? 'min' : 'max';
  const constraint = side + (BOUND_SUFFIXES[issue.origin ?? issue.type ?? ''] ?? 'imum');
  return [{ path, constraint, limit, message }];
}
