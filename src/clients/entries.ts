import { basename, dirname } from 'node:path';
import { isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import { CLIENTS, type Client } from './clients.js';
import type { ConfigFile } from './config-file.js';

/** A client's permission that denies some tools of a server, or asks for them. */
export interface ToolLimit {
  /** A tool's name, in which `*` stands for any text. */
  tools: string;
  value: 'deny' | 'ask';
  /** The one project in which it holds, for a server of every project. */
  onlyIn?: string;
}

/** A server as a client's file lists it. */
export interface ClientEntry {
  name: string;
  file: string;
  path: string[];
  written: JsonObject;
  /** Absent for a file that none of our clients reads. */
  client?: Client;
  /** The folder that it belongs to, unless it is for every folder. */
  project?: string;
  off: boolean;
  /** Its file is the project's own, which may have come from anyone. */
  inProjectFile?: boolean;
  /** Nothing shows that the user has agreed to run it. */
  unconfirmed?: boolean;
  /** The list in the user's file that switches it off by name, and leaves the project's file alone. */
  offList?: string[];
  limits?: ToolLimit[];
  /** A limit in the client's settings that the gate cannot keep, in words. */
  obstacle?: string;
}

const KEY_PATHS = [...new Set(CLIENTS.map(({ serversKey }) => serversKey))]
  .map((key) => [key])
  .concat([['mcp', 'servers']]); // VS Code's settings.json

export const textsOf = (value: JsonValue | undefined): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];

export const objectOf = (value: JsonValue | undefined): JsonObject => (isJsonObject(value) ? value : {});

export const isSwitchedOff = ({ disabled, enabled }: JsonObject): boolean =>
  disabled === true || enabled === false;

export function labelOf({ client, file, project, inProjectFile }: ClientEntry): string {
  return client && !inProjectFile ? `${client.name}${project ? ` (${project})` : ''}` : file;
}

export function projectOf(file: string): string {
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
  const anyLayout = (): ClientEntry[] => KEY_PATHS.flatMap((path) => under(path, projectOf(file)));
  if (client && file !== client.locate().file)
    return anyLayout().map((entry) => ({ ...entry, inProjectFile: true, unconfirmed: true }));
  const general = client ? under([client.serversKey]) : anyLayout();
  // Claude Code keeps each project's private servers in the user's file.
  const perProject = Object.entries(objectOf(config.get(['projects']))).flatMap(([project, settings]) =>
    under(['projects', project, 'mcpServers'], project, textsOf(objectOf(settings).disabledMcpServers)),
  );
  return [...general, ...perProject];
}
