import { basename, dirname } from 'node:path';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/json.js';
import { CLIENTS, type Client } from './clients.js';
import type { ConfigFile } from './config-file.js';

/** A server as a client's file lists it. */
export interface ClientEntry {
  name: string;
  file: string;
  path: string[];
  written: JsonObject;
  /** Absent for a file that was given by its path. */
  client?: Client;
  /** The folder that it belongs to, unless it is for every folder. */
  project?: string;
  off: boolean;
}

const KEY_PATHS = [...new Set(CLIENTS.map(({ serversKey }) => serversKey))]
  .map((key) => [key])
  .concat([['mcp', 'servers']]); // VS Code's settings.json

export const textsOf = (value: JsonValue | undefined): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];

export const objectOf = (value: JsonValue | undefined): JsonObject => (isJsonObject(value) ? value : {});

export const isSwitchedOff = ({ disabled, enabled }: JsonObject): boolean =>
  disabled === true || enabled === false;

export const labelOf = ({ client, file, project }: ClientEntry): string =>
  client ? `${client.name}${project ? ` (${project})` : ''}` : file;

function projectOf(file: string): string {
  const folder = dirname(file);
  return ['.vscode', '.cursor', '.codex'].includes(basename(folder)) ? dirname(folder) : folder;
}

export function entriesIn(config: ConfigFile, client?: Client): ClientEntry[] {
  const { file } = config;
  const under = (path: string[], project?: string, offNames: string[] = []): ClientEntry[] =>
    Object.entries(config.objectAt(path)).map(([name, value]) => {
      const written = objectOf(value);
      const off = isSwitchedOff(written) || offNames.includes(name);
      return { name, file, path: [...path, name], written, client, project, off };
    });
  const general = client
    ? under([client.serversKey])
    : KEY_PATHS.flatMap((path) => under(path, projectOf(file)));
  // Claude Code keeps each project's private servers in the user's file.
  const perProject = Object.entries(objectOf(config.get(['projects']))).flatMap(([project, settings]) =>
    under(['projects', project, 'mcpServers'], project, textsOf(objectOf(settings).disabledMcpServers)),
  );
  return [...general, ...perProject];
}
