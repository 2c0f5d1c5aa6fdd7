import { runInNewContext } from 'node:vm';
import {
  type AppPackage,
  invalidPackage,
  isJsonObject,
  isRecord,
  type JsonValue,
  validateAppPackage,
  validatorOf,
} from '../../sdk/index.js';

const CHECK_MS = 500;

/** Validation runs the author's patterns on the author's defaults, so that is first tried under a time limit. */
export function readDeclaration(value: unknown): AppPackage {
  const configuration = isRecord(value) && isRecord(value.app) && value.app.configuration;
  const { schema, defaults } = (isRecord(configuration) ? configuration : {}) as Record<string, JsonValue>;
  try {
    if (isJsonObject(schema))
      runInNewContext('check(defaults)', { check: validatorOf(schema), defaults }, { timeout: CHECK_MS });
  } catch (error) {
    // Any other fault is found again below, and explained there.
    if (isRecord(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      throw invalidPackage('The default configuration takes too long to check. Simplify its schema.');
  }
  return validateAppPackage(value);
}
