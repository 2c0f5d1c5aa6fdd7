import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import type { AppSchema } from './contract.js';
import { AppContractError, type DiagnosticIssue, messageOf } from './errors.js';
import { asText, isJsonObject, isRecord, pointer } from './json.js';
import type { JsonObject, JsonValue } from './json-value.js';

const REPORTED_ISSUES = 10; // enough to mend a call in one go, few enough to keep a reply short

export interface ExplainedIssue extends DiagnosticIssue {
  message: string;
}

// Most starts check no JSON Schema, so Ajv is loaded at its first use. The callers cannot wait for an `import()`.
const ENGINES = {
  '07': (): typeof Ajv => require('ajv'),
  2019: (): typeof Ajv => require('ajv/dist/2019.js'),
  2020: (): typeof Ajv => require('ajv/dist/2020.js'),
};
const engines = new Map<string, Ajv>();
const validators = new WeakMap<AppSchema, ValidateFunction>();

function engineFor(schema: AppSchema, validateFormats: boolean): Ajv {
  const dialect = asText(schema.$schema);
  const draft = dialect.includes('/draft-0') ? '07' : dialect.includes('/2019-09/') ? '2019' : '2020';
  const key = `${draft} ${validateFormats}`;
  let engine = engines.get(key);
  if (!engine) {
    const options: Options = {
      strict: false,
      logger: false,
      allErrors: true,
      ownProperties: true,
      inlineRefs: false, // a small schema with many references to one large part would compile to gigabytes
      multipleOfPrecision: 6,
    };
    engine = new (ENGINES[draft]())({ ...options, validateFormats, validateSchema: false });
    require('ajv-formats')(engine);
    engines.set(key, engine);
  }
  return engine;
}

/** Ajv knows one spelling of each dialect's URL, and `$async` would turn a verdict into a promise. */
function withoutDirectives({ $schema: _dialect, $async: _async, ...schema }: AppSchema): AppSchema {
  return schema;
}

/** Compiles a JSON Schema of any draft. Throws if that cannot be done. */
export function compileSchema(schema: AppSchema, { formats }: { formats: boolean }): ValidateFunction {
  const engine = engineFor(schema, formats);
  try {
    return engine.compile(withoutDirectives(schema));
  } finally {
    // Two apps may use one `$id` for different schemas.
    engine.removeSchema();
  }
}

export function validatorOf(schema: AppSchema): ValidateFunction {
  const validator = validators.get(schema) ?? compileSchema(schema, { formats: true });
  validators.set(schema, validator);
  return validator;
}

/**
 * Throws `INVALID_CAPABILITY` unless `schema` is a valid JSON Schema for an object with `properties`.
 *
 * @example
 * validateAppSchema({ type: 'object', properties: { name: { type: 'string' } } });
 */
export function validateAppSchema(schema: AppSchema): void {
  if (!isRecord(schema) || schema.type !== 'object' || !isRecord(schema.properties)) {
    throw new AppContractError('INVALID_CAPABILITY', 'A schema needs "type": "object" and "properties".');
  }
  try {
    engineFor(schema, true).validateSchema(withoutDirectives(schema), true);
    validatorOf(schema);
  } catch (cause) {
    throw new AppContractError('INVALID_CAPABILITY', `Mend the JSON Schema: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Throws `INVALID_PARAMETERS` unless `value` fits `schema`. The value is never changed.
 *
 * @example
 * validateAppValue(capability.inputSchema, { name: 'Ada' });
 */
export function validateAppValue(schema: AppSchema, value: unknown): void {
  assertValid(validatorOf(schema), schema, value);
}

function fits(validator: ValidateFunction, value: unknown): boolean {
  try {
    return validator(value);
  } catch (cause) {
    const message = `The schema could not check this value (${messageOf(cause)}). If the schema refers to itself without end, tell its author.`;
    throw new AppContractError('INVALID_PARAMETERS', message, { cause });
  }
}

export function assertValid(validator: ValidateFunction, schema: AppSchema, value: unknown): void {
  if (fits(validator, value)) return;
  throw invalidParameters(schema, (validator.errors ?? []).slice(0, REPORTED_ISSUES).map(explain));
}

function explain({ instancePath, keyword, params, message }: ErrorObject): ExplainedIssue {
  const key: unknown = params.missingProperty ?? params.additionalProperty;
  const keyProblem = keyword === 'additionalProperties' ? 'is not a known key' : 'is required';
  return {
    path: typeof key === 'string' ? instancePath + pointer([key]) : instancePath,
    constraint: keyword,
    ...(typeof params.limit === 'number' && { limit: params.limit }),
    message: typeof key === 'string' ? keyProblem : (message ?? `breaks "${keyword}"`),
  };
}

export function invalidParameters(inputSchema: AppSchema, found: ExplainedIssue[]): AppContractError {
  const issues = found
    .slice(0, REPORTED_ISSUES)
    .map((issue) => ({ ...issue, path: issue.path.slice(0, 200) }));
  const problems = issues.map(({ path, message }) => `${path.slice(1) || 'the value'}: ${message}`);
  return new AppContractError('INVALID_PARAMETERS', `Correct ${problems.join('; ')}.`, {
    diagnostic: { issues: issues.map(({ message: _message, ...issue }) => issue), inputSchema },
  });
}

/** The arguments that a call cannot leave out. Some servers mark one as required, and fill in its default themselves. */
export function requiredWithoutDefault({ required, properties }: JsonObject): JsonValue[] {
  return (Array.isArray(required) ? required : []).filter((name) => {
    const property = isJsonObject(properties) && properties[String(name)];
    return !(isJsonObject(property) && 'default' in property);
  });
}
