import { isContainer, isRecord, type JsonObject } from '../sdk/index.js';
import { isSecretLabel, isSecretName, maskSecretsInText, REDACTED } from './secret-names.js';
import { Secrets } from './secrets.js';

type Schema = Record<string, unknown>;

// In `{ name: "Password", value: "…" }`, one field says what another holds.
const LABEL_KEYS = [
  'name',
  'Name',
  'key',
  'Key',
  'label',
  'element',
  'field',
  'selector',
  'target',
  'header',
  'type',
];
const LABELLED_KEY = /^(?:values?|text)$/i;
const LONGEST_LABEL = 200;
const MOST_MOVED_SECRETS = 100; // each is looked for in every text

const marksAny = new WeakMap<object, boolean>();

/** Most schemas mark nothing, and then need not be followed. */
function hasMarks(schema: object): boolean {
  const has = marksAny.get(schema) ?? /"writeOnly":true|"format":"password"/.test(JSON.stringify(schema));
  marksAny.set(schema, has);
  return has;
}

const own = (parent: unknown, key: string): unknown =>
  isContainer(parent) && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;

/** These schemas, and all that they refer to or offer as a choice. A mark in any of them counts. */
function expand(schemas: unknown[], root: unknown): Schema[] {
  const found = new Set(schemas.filter(isRecord));
  for (const { $ref, anyOf, oneOf, allOf, then, else: otherwise } of found) {
    const steps = typeof $ref === 'string' && $ref.startsWith('#') ? $ref.split('/').slice(1) : undefined;
    const referred = steps?.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')).reduce(own, root);
    for (const next of [referred, anyOf, oneOf, allOf, then, otherwise].flat())
      if (isRecord(next)) found.add(next);
  }
  return [...found];
}

/** A server's own patterns are not run, so each of `patternProperties` is taken to fit. */
function schemasOfChild(schema: Schema, parent: object, key: string): unknown[] {
  const { properties, patternProperties, additionalProperties, prefixItems, items } = schema;
  if (Array.isArray(parent)) return [own(Array.isArray(items) ? items : prefixItems, key) ?? items];
  const named = own(properties, key);
  return named ? [named] : [additionalProperties, ...Object.values(patternProperties ?? {})];
}

const isShortText = (value: unknown): value is string =>
  typeof value === 'string' && value.length <= LONGEST_LABEL;

function isNamedSecret(parent: object, key: string): boolean {
  if (Array.isArray(parent)) {
    // As in `["--token", "…"]` and `["Authorization", "…"]`.
    const before: unknown = parent[Number(key) - 1];
    if (!isShortText(before) || !/^[\w-]+$/.test(before)) return false;
    return (before.startsWith('-') || parent.length === 2) && isSecretName(before);
  }
  if (!LABELLED_KEY.test(key)) return isSecretName(key);
  return LABEL_KEYS.map((name) => own(parent, name)).some(
    (label) => isShortText(label) && isSecretLabel(label),
  );
}

/** A value in a payload, with the parts of the input schema that describe it. */
export interface Argument {
  value: unknown;
  schemas: Schema[];
  isSecret: boolean;
}

export interface CallValues {
  payload: unknown;
  /** What the payload was prepared from. */
  parameters?: unknown;
  schema?: object;
}

/** Finds the secrets in one call: those that are known, named like a secret, or marked as one in the input schema. */
export class SecretArguments {
  readonly root: Argument;
  readonly #schema?: object;
  #known: Secrets;
  /** The values of secret parameters, which an app's `prepare` may have put under another name. */
  readonly #moved = new Set<string>();

  constructor({ payload, parameters = payload, schema }: CallValues, known = new Secrets()) {
    this.#schema = schema;
    this.#known = known;
    const schemas = schema && hasMarks(schema) ? expand([schema], schema) : [];
    this.root = { value: payload, schemas, isSecret: false };
    if (parameters !== payload) this.#collect({ ...this.root, value: parameters }, false);
    if (this.#moved.size > 0) this.#known = new Secrets(known);
    for (const value of this.#moved) this.#known.add(value);
  }

  childOf({ value: parent, schemas: ofParent }: Argument, key: string): Argument {
    const value = own(parent, key);
    // A switch such as `use_auth: true` gives nothing away.
    if (!isContainer(parent) || typeof value === 'boolean' || value === null || value === '')
      return { value, schemas: [], isSecret: false };
    const schemas =
      ofParent.length === 0
        ? ofParent
        : expand(
            ofParent.flatMap((schema) => schemasOfChild(schema, parent, key)),
            this.#schema,
          );
    const isSecret =
      isNamedSecret(parent, key) ||
      schemas.some(({ writeOnly, format }) => writeOnly === true || format === 'password') ||
      this.#isKnown(value);
    return { value, schemas, isSecret };
  }

  /** The masked start of a text, and how much is left out. Only that start is read, and it never ends inside a secret. */
  start(text: string, length: number): { shown: string; omitted: number } {
    const end = text.length <= length ? text.length : this.#known.cutBeforeSecret(text, length);
    const shown = maskSecretsInText(this.#known.redact(text.slice(0, end)), end < text.length);
    return { shown, omitted: text.length - end };
  }

  /** The whole value, masked. Where there is nothing to mask, it is the same value. */
  masked(argument = this.root): unknown {
    const { value, isSecret } = argument;
    if (isSecret) return REDACTED;
    if (typeof value === 'string') return this.start(value, value.length).shown;
    if (!isContainer(value)) return value;
    const entries = Object.keys(value).map((key) => [key, this.masked(this.childOf(argument, key))] as const);
    if (entries.every(([key, child]) => child === own(value, key))) return value;
    return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  }

  #isKnown(value: unknown): boolean {
    if (typeof value === 'string') return this.#moved.size > 0 && this.#moved.has(value);
    if (isContainer(value)) return false;
    const digits = String(value);
    return this.#moved.has(digits) || this.#known.redact(digits) !== digits;
  }

  #collect(argument: Argument, isInSecret: boolean): void {
    const { value } = argument;
    const isSecret = isInSecret || argument.isSecret;
    if (isContainer(value))
      for (const key of Object.keys(value)) this.#collect(this.childOf(argument, key), isSecret);
    else if (isSecret && value && value !== true && this.#moved.size < MOST_MOVED_SECRETS)
      this.#moved.add(String(value));
  }
}

/** The payload with its secrets masked, or nothing if it has none. */
export function withoutSecrets(
  call: CallValues & { payload: JsonObject },
  known?: Secrets,
): JsonObject | undefined {
  const masked = new SecretArguments(call, known).masked();
  return masked === call.payload ? undefined : (masked as JsonObject);
}
