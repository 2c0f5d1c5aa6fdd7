import { createContext, Script } from 'node:vm';
import type { AppSchema } from '../sdk/contract.js';
import { AppContractError } from '../sdk/errors.js';
import { isRecord } from '../sdk/json.js';
import { assertValid, validatorOf } from '../sdk/schema.js';

const CHECK_MS = 500;
const MAY_BE_SLOW = /"(?:pattern|patternProperties|format|uniqueItems|\$ref|\$dynamicRef|\$recursiveRef)":/;

const call = new Script('check()');
let slot: { check?: () => unknown } | undefined;
const verdicts = new WeakMap<AppSchema, boolean>();

/**
 * Runs a schema's check. A pattern can backtrack for years on a short text, and V8 can be interrupted only from a
 * script's timeout. That costs a thread, so only the schemas that can be slow get one.
 */
export function bounded<T>(schema: AppSchema, check: () => T): T {
  if (!verdicts.has(schema)) verdicts.set(schema, MAY_BE_SLOW.test(JSON.stringify(schema)));
  if (!verdicts.get(schema)) return check();
  slot ??= createContext({});
  slot.check = check;
  try {
    return call.runInContext(slot, { timeout: CHECK_MS });
  } catch (error) {
    if (!isRecord(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new AppContractError(
      'LIMIT_EXCEEDED',
      `Checking this against its schema took over ${CHECK_MS} ms, so it was refused. Send shorter values.`,
    );
  } finally {
    slot.check = undefined;
  }
}

export function validateBounded(schema: AppSchema, value: unknown): void {
  const validator = validatorOf(schema); // compiled first, as an interrupted compiler would be left half done
  bounded(schema, () => assertValid(validator, schema, value));
}
