import type { AppConfigState } from '../../host/configuration/configurations.js';
import { convertValue } from '../../sdk/command-values.js';
import type { AppConfiguration } from '../../sdk/contract.js';
import { AppContractError } from '../../sdk/errors.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import { nearest } from '../../sdk/nearest.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print, printJson, printTable } from '../output.js';
import { readSecret } from '../secret-input.js';

interface Options {
  secret?: string;
  forget?: string;
  unset?: string;
  reset?: boolean;
  json?: boolean;
}

const keysOf = ({ schema }: AppConfiguration): string[] =>
  Object.keys(isJsonObject(schema.properties) ? schema.properties : {});

function assertKey(declared: AppConfiguration, key: string): void {
  if (keysOf(declared).includes(key)) return;
  const isSlot = declared.credentialSlots?.some(({ id }) => id === key);
  const advice = isSlot
    ? `It is a credential: use --secret ${key}.`
    : `Write key=value, with one of: ${nearest(key, keysOf(declared), 10).join(', ')}.`;
  throw new AppContractError('INVALID_CONFIGURATION', `That is not a setting of this app. ${advice}`);
}

function readPair(declared: AppConfiguration, pair: string): [string, JsonValue] {
  const key = pair.slice(0, Math.max(pair.indexOf('='), 0));
  assertKey(declared, key);
  return [key, convertValue(declared.schema, key, { text: pair.slice(key.length + 1), quoted: false })];
}

async function readCredentials(
  { credentialSlots = [] }: AppConfiguration,
  { secret, forget }: Options,
): Promise<Record<string, string>> {
  const slot = credentialSlots.find(({ id }) => id === secret);
  // A slot that is not declared is passed on without a prompt, for the host to refuse.
  return {
    ...(forget && { [forget]: '' }),
    ...(secret && { [secret]: slot ? await readSecret(slot.label) : '' }),
  };
}

function printState(declared: AppConfiguration, { values, fixed, credentials }: AppConfigState): void {
  const settings = keysOf(declared).map((key) => [
    key,
    JSON.stringify(values[key]) ?? '',
    fixed.includes(key) ? 'fixed by the config file' : '',
  ]);
  const slots = (declared.credentialSlots ?? []).map(({ id, label, required }) => [
    id,
    credentials[id] ? '(saved)' : '(not set)',
    `${label}${required ? ', required' : ''}`,
  ]);
  printTable(['KEY', 'VALUE', ''], [...settings, ...slots]);
}

export const run: Run<Options> = ({ args: [appId = '', ...pairs], options }) =>
  withGateway(options, async ({ host, load }) => {
    await load(appId);
    if (options.reset)
      print(
        `Back at the defaults. What was saved: ${(await host.resetConfiguration(appId, TERMINAL_APPROVER)) ?? 'nothing'}`,
      );
    let state = await host.configuration(appId);
    const declared = host.declaredConfiguration(appId) as AppConfiguration;
    if (pairs.length > 0 || options.secret || options.forget || options.unset) {
      const values: JsonObject = {
        ...state.values,
        ...Object.fromEntries(pairs.map((pair) => readPair(declared, pair))),
      };
      if (options.unset) assertKey(declared, options.unset);
      delete values[options.unset ?? ''];
      state = await host.saveConfiguration(
        appId,
        state.revision,
        values,
        await readCredentials(declared, options),
        TERMINAL_APPROVER,
      );
    }
    if (options.json) printJson(state);
    else printState(declared, state);
    return undefined;
  });
