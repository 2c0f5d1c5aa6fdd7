import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import type { Client } from './clients.js';
import { isSwitchedOff, objectOf, textsOf } from './entries.js';

const REFERENCE = /(?<!\$)\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}/g;
/** Every client has these, or the gateway fills them in by itself. */
const ALWAYS_THERE =
  /^(?:HOME|USER|PATH|USERPROFILE|APPDATA|LOCALAPPDATA|userHome|project|workspaceFolder\w*|pathSeparator)$/;

/** Leaves out what is never filled in: a server that is off, and an argument's use of its server's own `env`. */
function filledPart(_key: string, value: JsonValue): JsonValue {
  if (!isJsonObject(value)) return value;
  if (isSwitchedOff(value)) return null;
  if (!Array.isArray(value.args)) return value;
  const own = Object.keys(objectOf(value.env));
  const args = own.reduce((text, name) => text.replaceAll(`\${${name}}`, ''), value.args.join(' '));
  return { ...value, args };
}

/** The variables that a part of our config takes from the shell. An `optional` one has a default, and is not set now. */
export function variablesIn(part: unknown, { optional = false } = {}): string[] {
  const names = [...JSON.stringify(part, filledPart).matchAll(REFERENCE)].flatMap(
    ([, name = '', fallback]) =>
      ALWAYS_THERE.test(name) || (!optional && fallback && !process.env[name]) ? [] : [name],
  );
  return [...new Set(names)];
}

/** Those of the variables that a gateway will not have when the client starts it from this entry. */
export function lackedBy(client: Client, gatewayEntry: JsonObject, variables: string[]): string[] {
  if (client.passes === 'all' || gatewayEntry.url) return [];
  const given = [...Object.keys(objectOf(gatewayEntry.env)), ...textsOf(gatewayEntry.env_vars)];
  return variables.filter((name) => !given.includes(name));
}

export function howToSupply(client: Client): string {
  return client.passes === 'named'
    ? `Run "gatehouse connect ${client.id}" again.`
    : `Add each to the "env" of the Gatehouse entry in ${client.locate().file}, or write its value into the Gatehouse config.`;
}
