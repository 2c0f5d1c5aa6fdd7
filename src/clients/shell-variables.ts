import { matches } from '../rules/index.js';
import { childEnvironment } from '../runtimes/process/index.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import type { Client } from './clients.js';
import { isSwitchedOff, objectOf, textsOf } from './entries.js';

const REFERENCE = /(?<!\$)\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}/g;
/** Every client has these, or the gateway fills them in by itself. */
const ALWAYS_THERE =
  /^(?:HOME|USER|PATH|USERPROFILE|APPDATA|LOCALAPPDATA|userHome|project|workspaceFolder\w*|pathSeparator)$/;
/** What a shell, terminal, desktop or launcher notes about itself, and our own settings. A `*` stands for any rest. */
const BOOKKEEPING =
  `_ __* PWD OLDPWD SHLVL PS1 PS2 HIST* HOSTNAME MAIL MANPATH INFOPATH EDITOR VISUAL PAGER BROWSER LESS*
  LS_COLORS LSCOLORS COLOR* COLUMNS LINES LANGUAGE LC_* TERM* TMUX* ITERM_* VTE_* WT_* WINDOWID VSCODE_* ZSH* XPC_*
  XDG_SESSION_* XDG_SEAT XDG_VTNR SSH_CLIENT SSH_CONNECTION SSH_TTY NVM_* HOMEBREW_* npm_* INIT_CWD NODE
  CLAUDE_CONFIG_DIR CODEX_HOME GATEHOUSE_*`.split(/\s+/);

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

/** The variables of this shell that a server would inherit, and that its entry in our config does not hand on. */
export function withheldVariables(server: JsonObject): string[] {
  const given = [...Object.keys({ ...childEnvironment(), ...objectOf(server.env) }), ...variablesIn(server)];
  return Object.keys(process.env)
    .filter((name) => !given.includes(name) && !BOOKKEEPING.some((pattern) => matches(pattern, name)))
    .sort();
}

export function howToSupply(client: Client): string {
  return client.passes === 'named'
    ? `Run "gatehouse connect ${client.id}" again.`
    : `Add each to the "env" of the Gatehouse entry in ${client.locate().file}, or write its value into the Gatehouse config.`;
}
