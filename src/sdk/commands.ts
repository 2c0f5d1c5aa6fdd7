import { assertCommandKey, convertValue, readPairs, refuseCommand } from './command-values.js';
import type { AppCapability, AppInvocationContract, AppSchema } from './contract.js';
import { stringifyJson } from './exact-numbers.js';
import { assertJsonObject, asText, isJsonObject } from './json.js';
import type { JsonObject } from './json-value.js';
import { unknownCapability } from './nearest.js';
import type { AppCommandReply } from './reply.js';
import { validateAppValue } from './schema.js';

export const HELP_WORDS: readonly string[] = ['help', '帮助'];
const MAX_COMMAND_LENGTH = 10_000;

export type ParsedAppCommand =
  | { kind: 'help'; ability?: AppCapability }
  | {
      kind: 'command';
      ability: AppCapability;
      /** Each value as text; `"false"` is a string here. */
      parameters: Record<string, string>;
      /** Each value as the type that the schema gives it. */
      values: JsonObject;
    }
  | { kind: 'natural' };

type Contract = Pick<AppInvocationContract, 'appId' | 'name' | 'description' | 'help' | 'capabilities'>;

function assertLength(command: string): void {
  if (command.length <= MAX_COMMAND_LENGTH) return;
  refuseCommand(`A command is limited to ${MAX_COMMAND_LENGTH} characters. Shorten the parameters.`);
}

function findAbility({ capabilities }: Contract, word: string): AppCapability | undefined {
  return capabilities.find(({ id, name, aliases }) => id === word || name === word || aliases.includes(word));
}

export function abilityOf({ appId, capabilities }: Contract, abilityId: string): AppCapability {
  const ability = capabilities.find(({ id }) => id === abilityId);
  if (ability) return ability;
  throw unknownCapability(
    appId,
    abilityId,
    capabilities.map(({ id }) => id),
  );
}

/** Reads a command without checking its values against the schema. */
export function readAppCommand(contract: Contract, input: string): ParsedAppCommand {
  assertLength(input);
  const [word = ''] = input.trim().split(/\s/, 1);
  const rest = input.trim().slice(word.length).trim();
  const ability = findAbility(contract, word);
  if (!ability) return readHelp(contract, word, rest);
  if (HELP_WORDS.includes(rest)) return { kind: 'help', ability };
  const pairs = [...readPairs(rest)];
  const values = Object.fromEntries(
    pairs.map(([key, value]) => [key, convertValue(ability.inputSchema, key, value)]),
  );
  const parameters = Object.fromEntries(pairs.map(([key, { text }]) => [key, text]));
  return { kind: 'command', ability, parameters, values };
}

/** The forms `help`, `help <capability>` and `<capability>帮助`, which Chinese writes without a space. */
function readHelp(contract: Contract, word: string, rest: string): ParsedAppCommand {
  const asksForHelp = word === '' || HELP_WORDS.includes(word);
  if (asksForHelp && rest === '') return { kind: 'help' };
  const topic = asksForHelp ? rest : rest === '' && word.endsWith('帮助') ? word.slice(0, -2) : '';
  const ability = findAbility(contract, topic);
  return ability ? { kind: 'help', ability } : { kind: 'natural' };
}

const schemasWithOptionalTask = new WeakMap<AppSchema, AppSchema>();

/** A person may leave out `task`, so that the app can ask which one is meant. */
export function withOptionalTask(schema: AppSchema): AppSchema {
  const { required } = schema;
  if (!Array.isArray(required) || !required.includes('task')) return schema;
  const relaxed = schemasWithOptionalTask.get(schema) ?? {
    ...schema,
    required: required.filter((key) => key !== 'task'),
  };
  schemasWithOptionalTask.set(schema, relaxed);
  return relaxed;
}

/**
 * Reads what a person typed: a request for help, a checked command, or natural language.
 *
 * @example
 * parseAppCommand(contract, 'greet name="Ada Lovelace"'); // { kind: 'command', ability, parameters, values }
 */
export function parseAppCommand(contract: Contract, input: string): ParsedAppCommand {
  const parsed = readAppCommand(contract, input);
  if (parsed.kind === 'command') {
    assertJsonObject(parsed.values, 'The parameters');
    validateAppValue(withOptionalTask(parsed.ability.inputSchema), parsed.values);
  }
  return parsed;
}

/** Writes a command without checking its values against the schema. */
export function writeAppCommand(abilityId: string, parameters: JsonObject): string {
  const pairs = Object.entries(parameters).filter(([, value]) => value !== undefined);
  for (const [key] of pairs) assertCommandKey(key);
  const command = [abilityId, ...pairs.map(([key, value]) => `${key}=${stringifyJson(value)}`)].join(' ');
  assertLength(command);
  return command;
}

/**
 * Checks structured parameters and writes the command that `parseAppCommand` reads back.
 *
 * @example
 * formatAppCommand(contract, 'greet', { name: 'Ada' }); // 'greet name="Ada"'
 */
export function formatAppCommand(contract: Contract, abilityId: string, parameters: unknown): string {
  const ability = abilityOf(contract, abilityId);
  assertJsonObject(parameters, 'The parameters');
  validateAppValue(ability.inputSchema, parameters);
  return writeAppCommand(ability.id, parameters);
}

function describeParameters({ properties, required }: AppSchema): string[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([key, schema]) => {
    const { type = 'any', enum: choices, description } = isJsonObject(schema) ? schema : ({} as JsonObject);
    const kind = Array.isArray(choices) ? choices.map(asText).join(' | ') : [type].flat().map(asText).join();
    const need = Array.isArray(required) && required.includes(key) ? 'required' : 'optional';
    return `  ${key} (${kind}, ${need})${description ? `: ${asText(description)}` : ''}`;
  });
}

function headline({ id, name, aliases, description, requiresConfirmation }: AppCapability): string {
  const others = [name, ...aliases].filter((word) => word !== id);
  const also = others.length > 0 ? ` (${others.join(', ')})` : '';
  return `${id}${also}: ${description}${requiresConfirmation ? ' Needs approval.' : ''}`;
}

/**
 * Help for an app, or for one of its capabilities.
 *
 * @example
 * if (parsed.kind === 'help') return appHelp(contract, parsed.ability?.id);
 */
export function appHelp(contract: Contract, abilityId?: string): AppCommandReply {
  const ability = abilityId === undefined ? undefined : abilityOf(contract, abilityId);
  const lines = ability
    ? [
        headline(ability),
        ...describeParameters(ability.inputSchema),
        ...ability.examples.map((example) => `Example: ${example}`),
      ]
    : [
        `${contract.name}: ${contract.description}`,
        contract.help,
        ...contract.capabilities.map((capability) => `  ${headline(capability)}`),
      ];
  return { appId: contract.appId, status: 'success', text: lines.filter(Boolean).join('\n') };
}
