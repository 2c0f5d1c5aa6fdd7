import type { HostedApp } from '../../host/index.js';
import {
  AppContractError,
  isJsonObject,
  type JsonObject,
  type JsonValue,
  messageOf,
} from '../../sdk/index.js';

const mentions = (schema: JsonValue | undefined, text: string): boolean =>
  JSON.stringify(schema ?? null).includes(text);

/**
 * Whether a setting may name a place on this machine. It errs towards yes, since a schema can put a path under any
 * combination of keywords. `roots` opens folders to the image service, whatever its schema says.
 */
export function mayHoldPath({ configuration }: HostedApp, key: string, value: JsonValue): boolean {
  const hasText = (part: JsonValue): boolean =>
    typeof part === 'object' && part !== null
      ? Object.values(part).some(hasText)
      : typeof part === 'string' && part !== '';
  if (!hasText(value)) return false;
  const { properties, ...others } = configuration?.schema ?? {};
  const own = isJsonObject(properties) && Object.hasOwn(properties, key) ? properties[key] : undefined;
  const { $defs: _defs, definitions: _definitions, ...general } = others;
  const applying = [own ?? null, general];
  return (
    key === 'roots' ||
    mentions(mentions(applying, '"$ref"') ? configuration?.schema : applying, '"format":"path"')
  );
}

/** An app's defaults, overlaid with `values` and checked. `advice` follows a refusal. */
export async function checkedValues(app: HostedApp, values: JsonObject, advice = ''): Promise<JsonObject> {
  const merged = structuredClone({ ...app.configuration?.defaults, ...values });
  try {
    return (await app.checkValues?.(merged)) ?? merged;
  } catch (cause) {
    const message = `The configuration of ${app.id} is invalid. ${messageOf(cause)} ${advice}`.trim();
    const issues = cause instanceof AppContractError ? cause.diagnostic?.issues : undefined;
    throw new AppContractError('INVALID_CONFIGURATION', message, { cause, diagnostic: issues && { issues } });
  }
}
